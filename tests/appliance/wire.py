"""A network for guests and clients alone: a hub whose ports are UDP sockets on loopback, and a card of its own.

It runs in a network namespace that has only that card. Each line on standard input is a command, and is answered.
"""

import fcntl
import json
import logging
import os
import select
import socket
import ssl
import struct
import sys
import threading

from cluster.cluster_clients import Consumer, Producer, overtaken
from support.system import HOST, wait_until
from vm.guest import CONSUMER, PRODUCER

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000
CLIENTS, FLOATING = "192.0.2.200", "192.0.2.100"


def repeat_frames(card, hub, guests):
    while True:
        for source in select.select([card, hub], [], [])[0]:
            frame, sender = hub.recvfrom(65536) if source is hub else (os.read(card, 65536), None)
            if sender:
                os.write(card, frame)
            for guest in guests:
                if guest != sender:
                    hub.sendto(frame, guest)


def main():
    logging.disable()
    hub_descriptor, *ports = map(int, sys.argv[1:])
    card = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(card, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TAP | IFF_NO_PI))
    assert os.system(f"ip address add {CLIENTS}/24 dev wire && ip link set wire up") == 0
    hub = (card, socket.socket(fileno=hub_descriptor), [(HOST, port) for port in ports])
    threading.Thread(target=repeat_frames, args=hub, daemon=True).start()

    for command, *arguments in map(str.split, sys.stdin):
        if command == "start":
            tls = ssl.create_default_context(cafile=arguments[0])
            producer = Producer("producer", [(FLOATING, PRODUCER)], tls)
            consumer = Consumer("consumer", [(FLOATING, CONSUMER)], tls)
            producer.start()
        elif command == "drain":
            producer.stopping, consumer.delay = True, 0
            producer.join(60)
            consumer.start()
            wait_until(lambda: set(producer.confirmed) <= set(consumer.received), "every confirmed message", 120)  # noqa: B023
        figures = {"confirmed": len(producer.confirmed), "pause": producer.longest_pause}
        if command == "reset":
            producer.longest_pause = 0
        invented = sorted(set(consumer.received) - set(producer.sent))
        disordered = overtaken(((body, False) for body in consumer.received), set(producer.confirmed))
        print(json.dumps({**figures, "invented": invented, "disordered": disordered}), flush=True)


if __name__ == "__main__":
    main()

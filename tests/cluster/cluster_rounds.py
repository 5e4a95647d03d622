"""Kills, freezes and cuts off the members of a cluster, each in a network namespace, while stock clients work.

It must run in a network namespace of its own: `unshare -rn python -m cluster_rounds DIRECTORY ROUNDS`.
"""

import argparse
import json
import logging
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from cluster_clients import Consumer, ListProducer, Producer
from support.cluster import NAMES, PATIENCE, Cluster, active
from support.system import HOST, program, wait_until

NOBODY = "02:00:00:00:00:ff"
FAULTS = ("power", "freeze", "partition", "kill", "one_way", "unplug")


def ip(*words, inside=()):
    command = [*inside, "ip", *" ".join(words).split()]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Machine:
    """A namespace with one card on the bridge, a member, and the holder of the floating address."""

    def __init__(self, stack, name, address):
        self.name, self.address = name, address
        hold = ["unshare", "-n", "sh", "-c", "echo; read _"]
        keeper = stack.enter_context(subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        keeper.stdout.readline()
        self.inside = ["nsenter", f"--net=/proc/{keeper.pid}/ns/net"]
        ip(f"link add name port-{name} type veth peer name eth0 netns {keeper.pid}")
        ip(f"link set port-{name} master switch up")
        for command in (f"address add {with_prefix(address)} dev eth0", "link set eth0 up", "link set lo up"):
            ip(command, inside=self.inside)
        self.member, self.holder = None, None
        stack.callback(self.stop_holder)

    def start(self):
        if not self.member.running:
            self.member.start()
        if not self.holder:
            command = [*self.inside, program("pillarbox"), "hold-address", "--socket", self.member.control_socket]
            with (self.member.directory / "holder.log").open("ab") as log:
                self.holder = subprocess.Popen(command, stderr=log)

    def stop_holder(self):
        if self.holder:
            self.holder.kill()
            self.holder.wait()
        self.holder = None

    def has(self, address):
        return f" {address}/" in ip("-o address", inside=self.inside)

    def lose_packets_to(self, other):
        ip(f"neighbour replace {other.address} lladdr {NOBODY} dev eth0 nud permanent", inside=self.inside)

    def strike(self, fault, others):
        if fault in ("power", "unplug"):
            ip(f"link set port-{self.name} nomaster")
        if fault == "power":
            self.stop_holder()
        if fault in ("power", "kill"):
            self.member.kill()
        if fault == "freeze":
            self.member.signal(signal.SIGSTOP)
        for other in others if fault in ("partition", "one_way") else []:
            other.lose_packets_to(self)
            if fault == "partition":
                self.lose_packets_to(other)

    def heal(self):
        ip("neighbour flush dev eth0 nud permanent", inside=self.inside)
        ip(f"link set port-{self.name} master switch")
        self.member.signal(signal.SIGCONT)
        self.start()


def with_prefix(address):
    return f"{address}/64 nodad" if ":" in address else f"{address}/24"


def bracketed(address):
    return f"[{address}]" if ":" in address else address


def build(stack, options, network, floating):
    assert [name for _, name in socket.if_nameindex() if name.startswith("e")] == [], "use a namespace of its own"
    for command in ("link add name switch type bridge", f"address add {with_prefix(network + '200')} dev switch"):
        ip(command)
    ip("link set switch up")
    ip("link set lo up")
    machines = [Machine(stack, name, f"{network}{number}") for number, name in enumerate(NAMES, start=1)]
    addresses = {machine.name: f"{bracketed(machine.address)}:25671" for machine in machines}
    settings = f'floating_address = "{floating}"'
    cluster = Cluster(options.directory, witness=not options.three_brokers, settings=settings, addresses=addresses)
    stack.enter_context(cluster)
    port = cluster.a.ports["both"]
    for machine, member in zip(machines, cluster.members, strict=True):
        config = member.config_file.read_text().replace(f'"{HOST}:{member.ports["both"]}"', f'"[::]:{port}"')
        member.config_file.write_text(config)
        machine.member, member.wrapper = member, machine.inside
        machine.start()
    return cluster, machines, port


def carry_on(clients):
    """Waits until each client has had a success from now on."""
    now = time.monotonic()
    for client in clients:
        wait_until(lambda client=client: client.last > now + 0.3, f"the client {client.name}", PATIENCE)


def play(fault, victim, cluster, machines, floating, clients):
    leader, others = cluster.start(), [machine for machine in machines if machine is not victim]
    carry_on(clients)
    for client in clients:
        client.longest_pause = 0
    victim.strike(fault, others)
    survivor = active([machine.member for machine in others])
    if victim.member is not leader:
        # Long enough for the active to give up on it.
        time.sleep(2)
    carry_on(clients)
    pause = clients[0].longest_pause
    holds = [machine.member is survivor for machine in machines]
    wait_until(lambda: [machine.has(floating) for machine in machines] == holds, "one holder of the address", PATIENCE)
    term = survivor.cluster()["term"]
    for machine in machines:
        machine.heal()
    unseated = cluster.start().cluster()["term"] != term
    return {"fault": fault, "on_active": victim.member is leader, "pause": round(pause, 2), "unseated": unseated}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("rounds", type=int)
    parser.add_argument("--only", choices=FAULTS, help="strike only the active, and only so")
    parser.add_argument("--three-brokers", action="store_true")
    parser.add_argument("--ipv6", action="store_true")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.disable()
    network = "fd00::" if options.ipv6 else "192.0.2."
    floating, chance, rounds = network + "100", random.Random(options.rounds), []

    with ExitStack() as stack:
        cluster, machines, port = build(stack, options, network, floating)
        listed = ListProducer("listed", [(bracketed(machine.address), port) for machine in machines])
        producers, consumer = (
            [Producer("floating", [(floating, port)]), listed],
            Consumer("consumer", [(floating, port)]),
        )
        for client in (*producers, consumer):
            client.start()
        for number in range(options.rounds):
            leader = cluster.start()
            victim = next(machine for machine in machines if machine.member is leader)
            if not options.only and number >= len(FAULTS) and chance.random() < 0.3:
                victim = chance.choice([machine for machine in machines if machine is not victim])
            fault = options.only or FAULTS[number % len(FAULTS)]
            rounds.append(play(fault, victim, cluster, machines, floating, [*producers, consumer]))
            print(number + 1, rounds[-1], file=sys.stderr)

        consumer.delay = 0
        for producer in producers:
            producer.stopping = True
            producer.join(PATIENCE)
        leader, emptied = cluster.start(), {"ready": 0, "unacknowledged": 0}.items()
        wait_until(lambda: emptied <= leader.ctl_json("status")["totals"].items(), "an empty queue", 10 * PATIENCE)

    received = set(consumer.received)
    confirmed = [body for producer in producers for body in producer.confirmed]
    report = {
        "rounds": rounds,
        "confirmed": len(confirmed),
        "lost": [body for body in confirmed if body not in received],
        "invented": sorted(received - {body for producer in producers for body in producer.sent}),
        "repeated": len(consumer.received) - len(received),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()

"""What a flood adds to the 99th percentile of a quiet client's latency."""

import asyncio
import itertools
import multiprocessing
import os
import signal
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from servers import broker_target, generate_load
from support import amqp_codec as codec
from support.broker import Broker
from support.definitions import PASSWORD, USER
from support.system import HOST, program

from stressing.probes import patient

GOAL_MS = 5
SECONDS = 4
CLIENTS = 5000

Flood = Callable[[Broker, float], None]


def generator(options: str, broker: Broker, _: float) -> None:
    command = [str(program("pillarbox-perf")), "run", "--seconds=60", *options.split(), *broker_target(broker)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def declarations(broker: Broker, _: float) -> None:
    steps = [("queue.declare", {}), ("queue.bind", {"exchange": "amq.topic", "key": "a.*.c"}), ("queue.delete", {})]
    batch = b"".join(codec.method_frame(1, name, queue="flood", no_wait=True, **more) for name, more in steps) * 1000
    client = patient(broker)
    while True:
        client.socket.sendall(batch)


def nonsense(broker: Broker, _: float) -> None:
    client = broker.text()
    while True:
        client.socket.sendall(b"?\n" * 4000 + b"PING\n")
        while client.reply() != "PONG":
            pass


def guesses(broker: Broker, _: float) -> None:
    for number in itertools.count():
        with broker.text(login=False) as client:
            client.command(f"LOGIN {USER} guess-{number}")


def reconnections(broker: Broker, share: float) -> None:
    """All connect at once, over TLS and with a password, and then all go and come back."""
    context, clients = broker.tls_context(), max(1, int(CLIENTS * share))

    async def log_in() -> asyncio.StreamWriter:
        reader, writer = await asyncio.open_connection(HOST, broker.ports["both"], ssl=context)
        writer.write(f"LOGIN {USER} {PASSWORD}\r\n".encode())
        assert (reply := await reader.readline()) == b"LOGGED_IN\r\n", reply
        return writer

    async def rounds() -> None:
        while True:
            began = time.monotonic()
            writers = await asyncio.gather(*(log_in() for _ in range(clients)))
            print(f"       {clients:,} clients logged in within {time.monotonic() - began:.1f} s", flush=True)
            for writer in writers:
                writer.transport.abort()

    asyncio.run(rounds())


CASES: dict[str, Flood] = {
    "small messages": partial(generator, "--size=16"),
    "1 MiB messages": partial(generator, "--size=1048576 --ahead=64"),
    "fan-out to 100 queues": partial(generator, "--queues=100"),
    "persistent backlog": partial(generator, "--persistent --consumers=0 --confirms=10000"),
    "declarations": declarations,
    "bad commands": nonsense,
    "wrong passwords": guesses,
    "5,000 reconnecting": reconnections,
}


def flood_apart(flood: Flood, broker: Broker, share: float) -> None:
    """The flood's own work would be on another machine, so its hundred threads must not crowd out the others."""
    os.setsid()
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    flood(broker, share)


def run(flood: Flood, directory: Path, share: float) -> tuple[bool, str]:
    # Or the wrong passwords would lock out the quiet client, which has the same address.
    with Broker(directory, tls=True, config="[limits]\nfailed_logins = 1000000") as broker:

        def latency(seconds: float) -> dict[str, float]:
            report = generate_load(["latency", f"--seconds={seconds * share}", *broker_target(broker)])
            return {name: micros / 1000 for name, micros in report["latency_us"].items()}

        alone = latency(1)
        flooder = multiprocessing.get_context("fork").Process(target=flood_apart, args=(flood, broker, share))
        flooder.start()
        assert flooder.pid
        try:
            time.sleep(0.5)
            beside = latency(SECONDS * (5 if flood is reconnections else 1))
            lasted = flooder.is_alive()
        finally:
            if flooder.is_alive():
                os.killpg(flooder.pid, signal.SIGKILL)
            flooder.join()
    added = beside["p99"] - alone["p99"]
    figures = f"adds {added:.2f} ms to a p99 of {alone['p99']:.2f} ms; p99.9 is {beside['p99_9']:.1f} ms"
    return lasted and added < GOAL_MS, figures if lasted else "the flood failed"

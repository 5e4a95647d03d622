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
from functools import partial
from pathlib import Path

import cluster_overlaps
from cluster_clients import Traffic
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
        self.pid, self.inside = keeper.pid, ["nsenter", f"--net=/proc/{keeper.pid}/ns/net"]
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
            self.member.process.send_signal(signal.SIGSTOP)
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
    settings = f'floating_address = "{floating}"' if floating else ""
    cluster = Cluster(options.directory, witness=not options.three_brokers, settings=settings, addresses=addresses)
    stack.enter_context(cluster)
    port = cluster.a.ports["both"]
    for machine, member in zip(machines, cluster.members, strict=True):
        config = member.config_file.read_text().replace(f'"{HOST}:{member.ports["both"]}"', f'"[::]:{port}"')
        member.config_file.write_text(config)
        machine.member, member.wrapper = member, machine.inside
        machine.start()
    return cluster, machines, port


def wait_for_one_holder(machines, floating, leader):
    def is_so():
        return [machine.member for machine in machines if machine.has(floating)] == [leader()]

    wait_until(is_so, "one holder of the address", PATIENCE)


def play(fault, victim, cluster, machines, floating, traffic):
    leader, others = cluster.start(), [machine for machine in machines if machine is not victim]
    traffic.carry_on()
    traffic.producers[0].longest_pause = 0
    victim.strike(fault, others)
    survivor = active([machine.member for machine in others])
    if victim.member is not leader:
        # Long enough for the active to give up on it.
        time.sleep(2)
    traffic.carry_on()
    pause = traffic.producers[0].longest_pause
    wait_for_one_holder(machines, floating, lambda: survivor)
    term = survivor.cluster()["term"]
    for machine in machines:
        machine.heal()
    unseated = cluster.start().cluster()["term"] != term
    return {"fault": fault, "on_active": victim.member is leader, "pause": round(pause, 2), "unseated": unseated}


def single_rounds(options, chance, cluster, machines, floating, traffic):
    for number in range(options.rounds):
        leader = cluster.start()
        victim = next(machine for machine in machines if machine.member is leader)
        if not options.only and number >= len(FAULTS) and chance.random() < 0.3:
            victim = chance.choice([machine for machine in machines if machine is not victim])
        outcome = play(options.only or FAULTS[number % len(FAULTS)], victim, cluster, machines, floating, traffic)
        print(number + 1, outcome, file=sys.stderr)
        yield outcome


def overlapping_rounds(options, chance, cluster, machines, floating, traffic):
    faults = cluster_overlaps.FAULTS + ("damage",) * options.damage
    cluster.start()
    traffic.carry_on()
    for number in range(options.rounds):
        start = time.monotonic()
        print(number + 1, end=": ", file=sys.stderr)
        cluster_overlaps.play(chance, faults, cluster, machines, partial(print, end="; ", file=sys.stderr, flush=True))
        healed = time.monotonic()
        traffic.carry_on(0.1)
        wait_for_one_holder(machines, floating, cluster.start)
        for member in cluster.members:
            assert "journal_set_aside" not in member.alarms(), f"{member.name} has set confirmed messages aside"
        outcome = {"faulty": round(healed - start, 2), "recovering": round(time.monotonic() - healed, 2)}
        print(outcome, file=sys.stderr)
        yield outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("rounds", type=int)
    parser.add_argument("--only", choices=FAULTS, help="strike only the active, and only so")
    parser.add_argument("--overlap", action="store_true", help="two or three faults at once, on any members")
    parser.add_argument("--damage", action="store_true", help="with --overlap, also damage files of the journal")
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32), help="for the choice of faults")
    parser.add_argument("--three-brokers", action="store_true")
    parser.add_argument("--ipv6", action="store_true")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.disable()
    network = "fd00::" if options.ipv6 else "192.0.2."
    floating, chance = network + "100", random.Random(options.seed)
    print(f"The seed is {options.seed}", file=sys.stderr)

    with ExitStack() as stack:
        cluster, machines, port = build(stack, options, network, floating)
        listed = [(bracketed(machine.address), port) for machine in machines]
        # When both brokers are struck, none may be left that knows which connections to reset.
        traffic = stack.enter_context(Traffic([(floating, port)], listed, heartbeat=2 if options.overlap else None))
        if options.overlap:
            rounds = overlapping_rounds(options, chance, cluster, machines, floating, traffic)
        else:
            rounds = single_rounds(options, chance, cluster, machines, floating, traffic)
        report = {"rounds": list(rounds), **traffic.finish(cluster.start())}
    print(json.dumps(report))


if __name__ == "__main__":
    main()

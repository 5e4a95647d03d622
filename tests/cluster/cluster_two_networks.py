"""Takes the clients' network from each broker in turn, while replication has a network of its own.

It must run in a network namespace of its own. Its arguments are a directory, the clients' way, and the fault.
"""

import logging
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

from cluster_clients import Traffic
from cluster_rounds import build, ip
from support.cluster import PATIENCE, active
from support.system import wait_until

REPLICATION, CLIENTS = "192.0.2.", "198.51.100."
# What does each, and what undoes it.
FAULTS = {"carrier": ("down", "up"), "card": ("down", "up"), "silence": ("nomaster", "master front")}


def add_clients_network(machines):
    for command in ("link add name front type bridge", f"address add {CLIENTS}200/24 dev front", "link set front up"):
        ip(command)
    for number, machine in enumerate(machines, start=1):
        ip(f"link add name front-{machine.name} type veth peer name eth1 netns {machine.pid}")
        ip(f"link set front-{machine.name} master front up")
        for command in (f"address add {CLIENTS}{number}/24 dev eth1", "link set eth1 up"):
            ip(command, inside=machine.inside)


def set_link(machine, fault, words):
    if fault == "card":
        ip(f"link set eth1 {words}", inside=machine.inside)
    else:
        ip(f"link set front-{machine.name} {words}")


def send_stray_packet(machine):
    """As a switch does that passes nothing on. It has the type of LLDP."""
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
        raw.sendto(b"\xff" * 6 + b"\x02" * 6 + b"\x88\xcc" + bytes(46), (f"front-{machine.name}", 0))


def main(directory, way, fault):
    logging.disable()
    options, floating = SimpleNamespace(directory=Path(directory), three_brokers=False), f"{CLIENTS}100"
    with ExitStack() as stack:
        cluster, machines, port = build(stack, options, REPLICATION, floating if way == "floating" else None)
        add_clients_network(machines[:2])
        listed = [(f"{CLIENTS}{number}", port) for number in (1, 2)]
        addresses = [(floating, port)] if way == "floating" else listed
        first, (strike, heal) = cluster.start(), FAULTS[fault]
        traffic = stack.enter_context(Traffic(addresses, addresses, heartbeat=2))
        second = cluster.other(first)
        machine = {machine.member: machine for machine in machines}
        traffic.carry_on()
        # The standby learns where clients connect, and the active that it can reach the standby there.
        time.sleep(2)

        term = first.cluster()["term"]
        set_link(machine[second], fault, strike)
        if fault != "silence":
            wait_until(lambda: f"{second.name} has lost" in first.alarms().get("group_incomplete", ""), "the alarm")
        time.sleep(2)
        set_link(machine[second], fault, heal)
        wait_until(lambda: not first.alarms(), "the alarm to end", PATIENCE)
        assert first.cluster()["term"] == term

        set_link(machine[first], fault, strike)
        active([second])
        traffic.carry_on()
        if fault == "silence":
            send_stray_packet(machine[first])
            time.sleep(1)
        assert f"{first.name} has lost the clients' network" in second.alarms()["group_incomplete"]
        set_link(machine[first], fault, heal)
        wait_until(lambda: not second.alarms(), "the alarm to end", PATIENCE)
        report = traffic.finish(second)
        assert (report["lost"], report["invented"], report["disordered"]) == ([], [], []), report


if __name__ == "__main__":
    main(*sys.argv[1:])

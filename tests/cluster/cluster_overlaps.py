"""A round of two or three faults at once, on any members. A cluster need not serve then, but must lose nothing."""

import time
from contextlib import ExitStack

from support.cluster import PATIENCE
from support.faults import stalling
from support.system import wait_until

FAULTS = ("kill", "power", "freeze", "partition", "one_way", "unplug", "switchover", "stall", "wipe")
# A cluster promises to survive the loss of one member's data at a time.
LOSSES = {"wipe", "damage"}


def plan(chance, faults, cluster, leader):
    """Each fault with its member. The active gets about half of them."""
    chosen = []
    for _ in range(chance.choice([2, 3])):
        chosen.append(chance.choice([own for own in faults if own not in LOSSES or LOSSES.isdisjoint(chosen)]))
    standbys = [member for member in cluster.brokers if member is not leader]
    victims = {"switchover": [leader, leader, *standbys], "stall": standbys, "damage": cluster.brokers}
    return [(fault, chance.choice(victims.get(fault, [leader, *cluster.members]))) for fault in chosen]


def damage(member, chance):
    """Deletes a file of the journal, or flips one of the bytes that have been written to it."""
    journal = member.data_dir / "journal"
    while True:
        path = chance.choice(sorted([*journal.glob("journal-*"), *journal.glob("pack-*")]))
        try:
            if chance.random() < 0.3:
                path.unlink()
                return f"deleted {path.name}"
            with path.open("r+b") as file:
                if written := file.read().rstrip(b"\0"):
                    file.seek(at := chance.randrange(len(written)))
                    file.write(bytes([written[at] ^ 0xFF]))
                    return f"flipped byte {at} of {len(written)} in {path.name}"
        except FileNotFoundError:
            pass  # The broker has just deleted it.


def wait_for_repair(member):
    def is_whole():
        return "store_damaged" not in member.alarms()

    member.ctl("store", "scrub", check=False)
    wait_until(is_whole, f"{member.name} to repair itself", PATIENCE, pause=0.1)
    member.ctl("store", "scrub")
    assert is_whole(), member.alarms()


def strike(stack, fault, machine, machines, chance):
    """What lasts until the healing goes on `stack`. Returns what it did, for the report."""
    member = machine.member
    if fault == "switchover":
        command = stack.enter_context(member.ctl_in_background("--yes", "cluster", "switchover"))
        stack.callback(command.kill)
    elif fault == "stall":
        stack.enter_context(stalling(member))
    elif fault == "wipe":
        member.wipe()
    elif fault == "damage":
        if chance.random() < 0.5:
            member.kill()
        return f"{damage(member, chance)} of {member.name}, {'running' if member.running else 'stopped'}"
    else:
        machine.strike(fault, [other for other in machines if other is not machine])
    return f"{fault} {member.name}"


def play(chance, faults, cluster, machines, note):
    """Returns when every fault is healed. `note` is told of each step."""
    planned = plan(chance, faults, cluster, leader := cluster.start())
    note(f"{leader.name} is the active")
    with ExitStack() as stack:
        for fault, member in planned:
            note(strike(stack, fault, next(own for own in machines if own.member is member), machines, chance))
            # Often within the failover that the last one began, and sometimes after it.
            time.sleep(chance.uniform(0, chance.choice([0.1, 0.5, 1.5])))
        time.sleep(chance.uniform(0, 0.4))
    for machine in chance.sample(machines, len(machines)):
        machine.heal()
        time.sleep(chance.choice([0, 0, 0, 0.5]) * chance.random())
    for fault, member in planned:
        if fault == "damage":
            wait_for_repair(member)

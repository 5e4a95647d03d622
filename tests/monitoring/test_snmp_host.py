"""The standard MIBs, beside Debian's snmpd on the same host."""

import socket
import time
from dataclasses import dataclass

import pytest
from monitoring.netsnmp import Daemon, Manager, parse
from support.system import HOST, free_port, wait_until

MIB_2 = ".1.3.6.1.2.1"
UCD = ".1.3.6.1.4.1.2021"
IF, IF_X = f"{MIB_2}.2.2.1", f"{MIB_2}.31.1.1.1"
STORAGE, PROCESSES = f"{MIB_2}.25.2.3.1", f"{MIB_2}.25.4.2.1"


def columns(parent, *numbers):
    return [f"{parent}.{number}" for number in numbers]


SAME = [
    *columns(MIB_2, "1.5", "2.1", "4.1", "4.2", "6.1", "6.2", "6.3", "6.4", "25.2.2"),
    *columns(IF, 1, 3, 4, 6, 7, 8),
    *columns(IF_X, 1, 16, 18),
    *columns(f"{MIB_2}.4.20.1", 1, 2, 3, 4),
    f"{MIB_2}.25.3.3.1.1",
    *columns(UCD, "4.3", "4.5", "4.20", "10.1.2", "11.67"),
]
COUNTERS = [
    *columns(IF, 10, 13, 14, 16, 17, 19, 20),
    *columns(IF_X, 6, 8, 10, 11),
    *columns(f"{MIB_2}.4", *range(3, 13), *range(14, 20)),
    *columns(f"{MIB_2}.4.31.1.1", 3, 4, 5, 6, 7, 9, 17, 18, 19, 20, 21, 32, 33),
    *columns(f"{MIB_2}.6", 5, 6, 7, 8, 10, 11, 12, 14, 15),
    *columns(f"{MIB_2}.7", 1, 2, 3, 4),
    f"{MIB_2}.25.1.1",
    *columns(f"{UCD}.11", 50, 51, 52, 53, 56, 57, 58, 59, 60, 61, 62, 63, 64),
]


@dataclass
class Walks:
    """We are walked before snmpd starts and after it is walked, so its counters must lie between ours."""

    before: dict
    theirs: dict
    after: dict
    agent_pid: int


def walk(manager):
    parts = [*columns(MIB_2, 1, 2, 4, 6, 7, 11, "25.1", "25.2", "25.3", "25.4", "25.5", 31), UCD]
    return {name: value for part in parts for name, value in manager.walk(part).items()}


def column(variables, oid):
    return {name.removeprefix(oid): parse(value) for name, value in variables.items() if name.startswith(oid + ".")}


def by_name(variables, entry, name_column, value_column):
    values = column(variables, f"{entry}.{value_column}")
    return {name: values[index] for index, name in column(variables, f"{entry}.{name_column}").items()}


@pytest.fixture(scope="module")
def walks(make_module_agent, tmp_path_factory):
    agent = make_module_agent()
    before = walk(agent.manager)
    address = f"{HOST}:{free_port(socket.SOCK_DGRAM)}"
    config = f"rocommunity compare {HOST}\nincludeAllDisks 1%\n"
    with Daemon("snmpd", tmp_path_factory.mktemp("snmpd"), config, [address], ["-I", "-smux"]):
        snmpd = Manager(address, ("-v2c", "-c", "compare"))
        wait_until(lambda: snmpd.get(f"{UCD}.11.53.0"), "snmpd's first look at the processors")
        theirs = walk(snmpd)
    time.sleep(1.1)  # for which the agent keeps a reading
    return Walks(before, theirs, walk(agent.manager), agent.process.pid)


@pytest.mark.parametrize("oid", SAME)
def test_settled_values_are_the_same(walks, oid):
    assert column(walks.after, oid) == column(walks.theirs, oid) != {}


def test_unicast_addresses_have_the_same_interface_and_prefix(walks):
    entry = f"{MIB_2}.4.34.1"
    unicast = [index for index, kind in column(walks.theirs, f"{entry}.4").items() if kind == 1]
    for oid in columns(entry, 3, 4, 5):
        assert column(walks.after, oid) == {index: parse(walks.theirs[oid + index]) for index in unicast} != {}


@pytest.mark.parametrize("oid", COUNTERS)
def test_snmpds_counter_lies_between_two_of_ours(walks, oid):
    before, theirs, after = (column(variables, oid) for variables in (walks.before, walks.theirs, walks.after))
    assert theirs
    for index, count in theirs.items():
        assert (count - before[index]) % 2**32 <= (after[index] - before[index]) % 2**32, index


def test_every_shared_object_has_the_same_type(walks):
    def kind(value):
        return "text" if "STRING" in value or value == '""' else value.rpartition(": ")[0].split(":")[0]

    shared = walks.after.keys() & walks.theirs.keys()
    assert len(shared) > 500
    assert {name: kind(walks.after[name]) for name in shared} == {name: kind(walks.theirs[name]) for name in shared}


def test_memory_and_disks_have_the_same_size_and_use(walks):
    def storage(variables):
        unit, size, used = (by_name(variables, STORAGE, 3, number) for number in (4, 5, 6))
        return {name: (size[name] * unit[name], used[name] * unit[name]) for name in unit}

    ours, theirs = storage(walks.after), storage(walks.theirs)
    for name in ('"Physical memory"', '"Virtual memory"', '"Swap space"', '"/dev/shm"', *theirs.keys() & {'"/"'}):
        size, used = theirs[name]
        assert ours[name] == (size, pytest.approx(used, abs=size / 10)), name
    for number in (6, 14, 15, 27):
        oid, total = f"{UCD}.4.{number}.0", parse(walks.theirs[f"{UCD}.4.5.0"])
        assert parse(walks.after[oid]) == pytest.approx(parse(walks.theirs[oid]), abs=total / 10), oid


def test_disk_traffic_and_load_agree(walks):
    for number in (5, 6, 12, 13):
        before, theirs, after = (
            by_name(variables, f"{UCD}.13.15.1.1", 2, number) for variables in (walks.before, walks.theirs, walks.after)
        )
        assert theirs and all(before[disk] <= count <= after[disk] for disk, count in theirs.items())
    fifteen_minutes = f"{UCD}.10.1.5.3"
    assert parse(walks.after[fifteen_minutes]) == pytest.approx(parse(walks.theirs[fifteen_minutes]), abs=50)
    loads = column(walks.after, f"{MIB_2}.25.3.3.1.2")
    assert loads.keys() == column(walks.theirs, f"{MIB_2}.25.3.3.1.1").keys()
    assert all(0 <= load <= 100 for load in loads.values())


def test_a_process_is_described_the_same(walks):
    for oid in columns(PROCESSES, 1, 2, 4, 5, 6):
        name = f"{oid}.{walks.agent_pid}"
        assert walks.after[name] == walks.theirs[name]
    assert walks.after[f"{PROCESSES}.2.{walks.agent_pid}"] == 'STRING: "pillarbox-mgmt"'

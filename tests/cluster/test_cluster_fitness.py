"""Members that answer, and yet are slow, full, or off the clients' network."""

import os
import signal
import subprocess
import sys
import time

import pytest
from cluster_traffic import numbers, send
from support.cluster import PATIENCE, active, whole
from support.faults import stalling
from support.small_disk import MIB
from support.system import ROOT, wait_until


def take_all_but(disk, free):
    (disk.path / "other").write_bytes(bytes(disk.free - free))
    return disk.path / "other"


def send_until(member, is_done):
    """Gives how many."""
    sent, deadline = 0, time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < deadline
        send(member, range(sent, sent := sent + 5))
    return sent


@pytest.mark.parametrize("required", [False, True], ids=["optional", "required"])
def test_a_standby_that_keeps_stalling_raises_an_alarm_and_comes_back(make_cluster, required):
    cluster = make_cluster(settings=f"require_standby = {str(required).lower()}")
    leader = cluster.start()
    standby = cluster.other(leader)
    with stalling(standby):
        sent = send_until(leader, lambda: "standby_dropped" in leader.alarms())
        advice = leader.alarms()["standby_dropped"]
        assert standby.name in advice and "slow" in advice and ("require_standby" in advice) == required
        assert "standby_dropped" in leader.ctl("--json", "doctor", check=False).stdout
        if not required:
            assert leader.cluster()["copies"] == 1 and "dropped: it is slow" in leader.ctl("cluster", "status").stdout
    wait_until(lambda: not leader.alarms(), "the alarms to end", PATIENCE)
    leader.kill()
    assert numbers(active([standby])) == list(range(sent))


def test_a_full_standby_is_dropped_and_catches_up_once_it_has_room(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    standby = cluster.other(leader)
    other = take_all_but(disks[standby], 12 * MIB)
    assert "nearly full" in wait_until(lambda: leader.alarms().get("standby_dropped"), "the alarm")
    send(leader, range(14), MIB)
    assert "disk" not in leader.alarms() and "store_failed" not in standby.alarms()
    assert leader.cluster()["copies"] == 1
    other.unlink()
    wait_until(lambda: not leader.alarms(), "the alarms to end", PATIENCE)
    leader.kill()
    assert numbers(active([standby])) == list(range(14))


def test_a_full_standby_holds_producers_back_when_the_cluster_needs_its_vote(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    send(leader, [0])
    take_all_but(disks[cluster.other(leader)], 12 * MIB)
    wait_until(lambda: "standby_dropped" in leader.alarms(), "the alarm")
    cluster.c.kill()
    wait_until(lambda: "disk" in active([leader]).alarms(), "the disk alarm", PATIENCE)
    assert numbers(active([leader])) == [0]


def test_an_active_whose_disk_is_nearly_full_hands_over(on_small_disks):
    cluster, disks = on_small_disks
    first = cluster.start()
    send(first, [0])
    other = take_all_but(disks[first], 12 * MIB)
    second = active([cluster.other(first)])
    send(second, [1])
    assert "hands over, as its disk is nearly full" in first.log
    other.unlink()
    assert whole(cluster.members) is second and numbers(second) == [0, 1]


def test_disks_that_fill_together_cause_no_handover(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    term = leader.cluster()["term"]
    take_all_but(disks[cluster.other(leader)], 24 * MIB)
    time.sleep(1.5)
    take_all_but(disks[leader], 12 * MIB)
    wait_until(lambda: "disk" in leader.alarms(), "the alarm")
    time.sleep(2)
    assert leader.cluster()["term"] == term and "standby_dropped" not in leader.alarms()


@pytest.mark.parametrize("case", ["floating carrier", "floating silence", "listed carrier", "listed card"])
def test_an_active_that_has_lost_the_clients_network_hands_over(members, case):
    directory, _ = members
    command = ["unshare", "-rn", sys.executable, ROOT / "tests/cluster/cluster_two_networks.py", directory]
    result = subprocess.run([*command, *case.split()], env={**os.environ, "PYTHONPATH": ROOT / "tests"})
    assert result.returncode == 0, "".join(f"--- {log}\n{log.read_text()[-3000:]}" for log in directory.glob("*/*.log"))


def test_failover_timeout_sets_how_long_an_active_may_be_silent(make_cluster):
    cluster = make_cluster(settings='failover_timeout = "5s"')
    leader = cluster.start()
    status = leader.cluster()
    assert status["failover_timeout_ms"] == 5000
    leader.signal(signal.SIGSTOP)
    time.sleep(2)
    leader.signal(signal.SIGCONT)
    send(leader, [0])
    assert leader.cluster()["term"] == status["term"]
    leader.signal(signal.SIGSTOP)
    assert numbers(active([cluster.other(leader)])) == [0]


def test_failover_timeout_can_be_changed_and_outlasts_a_restart(make_member):
    member = make_member("a")
    member.ctl("cluster", "init", "--name", "a", "--address", member.address)
    assert "from 300ms to 60s" in member.ctl("cluster", "set", "--failover-timeout", "10ms", check=False).stderr
    active([member]).ctl("cluster", "set", "--failover-timeout", "2s")
    member.kill()
    assert active([member.start()]).cluster()["failover_timeout_ms"] == 2000

"""Members that answer, and yet are slow, full, or off the clients' network."""

import os
import signal
import subprocess
import sys
import time

import pytest
from cluster_traffic import numbers, send
from support.amqp import RawConnection
from support.cluster import PATIENCE, active, whole
from support.faults import stalling
from support.small_disk import MIB, SmallDisk
from support.system import ROOT, accepts, wait_until


def take_all_but(disk, free):
    (disk.path / "other").write_bytes(bytes(disk.free - free))
    return disk.path / "other"


def send_until(member, is_done, size=0):
    """Gives how many."""
    sent, deadline = 0, time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < deadline
        send(member, range(sent, sent := sent + 5), size)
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


def test_a_full_standby_is_not_sent_what_would_fill_it_when_the_witness_restarts(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    standby = cluster.other(leader)
    other = take_all_but(disks[standby], 12 * MIB)
    wait_until(lambda: "standby_dropped" in leader.alarms(), "the alarm")
    send(leader, range(30), MIB)
    cluster.c.stop()
    time.sleep(2)
    cluster.c.start()
    other.unlink()
    assert numbers(whole(cluster.members)) == list(range(30)) and "store_failed" not in standby.alarms()


def test_the_log_for_a_slow_standby_does_not_fill_the_actives_disk(make_cluster, make_relay):
    cluster = make_cluster(config='[limits]\nmin_free_disk = "64MiB"', settings='retained_log = "16MiB"')
    relays = {member: make_relay(member, [cluster.other(member)]) for member in cluster.brokers}
    with SmallDisk(cluster.a, 220 * MIB), SmallDisk(cluster.b, 220 * MIB), cluster:
        leader = cluster.start()
        relays[cluster.other(leader)].bytes_per_second = MIB
        send_until(leader, lambda: "standby_dropped" in leader.alarms(), 256 << 10)
        for _ in range(50):
            send(leader, range(4), MIB)
            assert len(numbers(leader)) >= 4 and "disk" not in leader.alarms()
            time.sleep(0.1)


def test_an_active_keeps_the_lead_when_its_own_transient_messages_fill_its_disk(make_cluster):
    cluster = make_cluster(config='[limits]\nmin_free_disk = "16MiB"\nmemory = "32MiB"')
    with SmallDisk(cluster.a, 80 * MIB), SmallDisk(cluster.b, 80 * MIB), cluster:
        leader, sent = cluster.start(), 0
        term = leader.cluster()["term"]
        with RawConnection(leader).open() as client:
            client.call(1, "queue.declare", queue="transient", durable=True)
            while "disk" not in leader.alarms():
                client.publish(1, bytes(MIB), key="transient")
                sent += 1
                assert sent < 200
            time.sleep(2)
            assert leader.cluster()["term"] == term and leader.ctl_json("queue", "show", "transient")["ready"] > 40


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


def test_a_longer_failover_timeout_serves_a_long_link(make_cluster, make_relay):
    cluster = make_cluster(settings='failover_timeout = "3s"')
    for member in cluster.members:
        make_relay(member, [other for other in cluster.members if other is not member]).delay = 0.15
    leader = cluster.start()
    term = leader.cluster()["term"]
    time.sleep(7)
    send(leader, [0])
    assert leader.cluster()["term"] == term
    leader.kill()
    assert numbers(active([cluster.other(leader)])) == [0]


def test_an_active_that_the_network_refuses_does_not_serve_beside_its_successor(make_cluster, make_relay):
    cluster = make_cluster(settings='failover_timeout = "4s"')
    a, b, c = cluster.members
    relays = [make_relay(a, [b, c]), make_relay(b, [a]), make_relay(c, [a])]
    if cluster.start() is not a:
        b.ctl("cluster", "switchover")
    assert whole(cluster.members) is a
    for relay in relays:
        relay.close()
    active([b])
    wait_until(lambda: not accepts(a.ports["both"]), "the old active's ports to close", 2)

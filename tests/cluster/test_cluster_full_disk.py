"""Members whose disks are small, or full."""

import pika
import pytest
from support.cluster import PATIENCE, active
from support.pika_helpers import connect, get, ready
from support.small_disk import MIB
from support.system import wait_until

PERSISTENT = pika.BasicProperties(delivery_mode=2)


def confirming(member):
    channel = connect(member).channel()
    channel.confirm_delivery()
    return channel


@pytest.mark.parametrize("die_after_it", [False, True])
def test_dead_letters_of_a_shared_body_fit_on_every_member_and_survive_a_failover(on_small_disks, die_after_it):
    cluster, _ = on_small_disks
    leader = cluster.start()
    channel = confirming(leader)
    channel.queue_declare("dead", durable=True)
    arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    for number in range(50):
        channel.queue_declare(f"q{number}", durable=True, arguments=arguments)
        channel.queue_bind(f"q{number}", "amq.fanout")
    for _ in range(40):
        channel.basic_publish("amq.fanout", "", b"x" * 100_000, PERSISTENT)
    if die_after_it:
        leader.kill()
        leader = active([cluster.other(leader)])
    leader.ctl("policy", "set", "expire", "^q", '{"message-ttl": 1}')
    channel = confirming(leader)
    wait_until(lambda: ready(channel, "dead") == 2000 or "disk" in leader.alarms(), "the dead letters", PATIENCE)
    leader = cluster.start()
    assert not any({"disk", "store_failed"} & set(member.alarms()) for member in cluster.members)
    leader.kill()
    channel = confirming(active([cluster.other(leader)]))
    wait_until(lambda: ready(channel, "dead") == 2000, "the dead letters", PATIENCE)
    assert get(channel, "dead").body == b"x" * 100_000


def test_a_purge_ends_the_disk_alarm_while_the_standby_is_away(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    channel = confirming(leader)
    channel.queue_declare("q", durable=True)
    for _ in range(40):
        channel.basic_publish("", "q", bytes(MIB), PERSISTENT)
    cluster.other(leader).kill()
    (disks[leader].path / "other").write_bytes(bytes(disks[leader].free - 12 * MIB))
    wait_until(lambda: "disk" in leader.alarms(), "the alarm")
    channel.queue_purge("q")
    wait_until(lambda: "disk" not in leader.alarms(), "the alarm to clear", PATIENCE)
    channel.basic_publish("", "q", b"again", PERSISTENT)
    cluster.start()
    leader.kill()
    assert get(confirming(active([cluster.other(leader)])), "q", True).body == b"again"


@pytest.mark.parametrize("by_journal", [False, True])
def test_members_on_full_disks_start_deliver_and_purge(on_small_disks, by_journal):
    cluster, disks = on_small_disks
    channel = confirming(cluster.start())
    channel.queue_declare("q", durable=True)
    for number in range(40):
        channel.basic_publish("", "q", bytes([number]) * MIB, PERSISTENT)
    # It is due to be dead-lettered by the time that there is an active again.
    channel.queue_declare("dead", durable=True)
    arguments = {"x-message-ttl": 1000, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    channel.queue_declare("dying", durable=True, arguments=arguments)
    channel.basic_publish("", "dying", bytes(MIB), PERSISTENT)
    for member in cluster.members:
        member.kill()
    for member in cluster.brokers:
        disks[member].fill_as_before_reserves(torn_tail=True) if by_journal else disks[member].fill()
    leader = cluster.start()
    channel = confirming(leader)
    assert (get(channel, "q", True).body, "disk" in leader.alarms()) == (bytes(MIB), True)
    assert channel.queue_purge("q").method.message_count == 39
    wait_until(lambda: not any(member.alarms() for member in cluster.brokers), "the alarms to clear", PATIENCE)
    assert get(channel, "dead").body == bytes(MIB)
    channel.basic_publish("", "q", b"again", PERSISTENT)


def test_no_transaction_fills_a_standby_that_has_less_room_than_the_active(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    standby = cluster.other(leader)
    (disks[standby].path / "other").write_bytes(bytes(70 * MIB))
    wait_until(lambda: standby.ctl_json("status")["store"]["disk_free_bytes"] < 30 * MIB, "the standby to notice")
    channel = connect(leader).channel()
    channel.queue_declare("q", durable=True)
    channel.tx_select()
    for _ in range(40):
        channel.basic_publish("", "q", bytes(MIB), PERSISTENT)
    with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="no room for the transaction"):
        channel.tx_commit()
    assert "store_failed" not in standby.alarms()


def test_a_standby_whose_disk_filled_while_it_ran_takes_over(on_small_disks):
    cluster, disks = on_small_disks
    leader = cluster.start()
    standby, channel = cluster.other(leader), confirming(leader)
    channel.queue_declare("q", durable=True)
    channel.basic_publish("", "q", b"kept", PERSISTENT)
    for member in (standby, cluster.c):
        disks[member].fill()
    leader.kill()
    assert get(confirming(active([standby])), "q", True).body == b"kept"

"""Members whose files are damaged or gone mend each other."""

import pytest
from cluster_traffic import numbers, send
from support.cluster import PATIENCE, active, whole
from support.damage import SMALL_SEGMENTS, file_with, fill, flip, received
from support.small_disk import MIB
from support.system import wait_until

COUNT = 6000


@pytest.fixture
def cluster(make_cluster):
    cluster = make_cluster(config=SMALL_SEGMENTS)
    fill(cluster.start(), range(COUNT))
    return cluster


def wait_until_applied(cluster):
    wait_until(lambda: all(one.ctl_json("status")["store"]["live_bytes"] > COUNT * 1000 for one in cluster.brokers))


def stop(cluster):
    """Leaves checkpoints that cover the messages, and none of them in memory."""
    wait_until_applied(cluster)
    assert [member.stop() for member in cluster.members] == [0] * 3


def damaged(member):
    return member.ctl_json("store", "status")["damaged"]


def each_broker_has(cluster, wanted):
    for _ in cluster.brokers:
        leader = whole(cluster.members)
        assert leader.ctl_json("store", "scrub")["damaged"] == []
        assert received(leader, len(wanted)) == list(wanted)
        leader.ctl("cluster", "switchover")
    wait_until(lambda: whole(cluster.members).cluster()["copies"] == 2, "two copies", PATIENCE)


def test_a_consumer_gets_everything_though_the_active_is_damaged(cluster):
    stop(cluster)
    leader = cluster.start()
    path = flip(leader, 1500)
    assert received(leader, COUNT) == list(range(COUNT))
    assert path.name in wait_until(lambda: leader.alarms().get("store_damaged"), "the alarm")
    wait_until(lambda: not damaged(leader), "the repair")
    leader.ctl("backup", leader.directory / "backup")
    assert leader.ctl_json("status")["store"]["repaired_files"] == 1
    wait_until(lambda: not leader.alarms(), "the alarm to end", PATIENCE)


@pytest.mark.parametrize("number", [100, COUNT - 1], ids=["old", "open"])
def test_a_segment_that_is_deleted_on_a_standby_comes_back_by_itself(cluster, number):
    standby = cluster.other(active(cluster.members))
    wait_until_applied(cluster)
    file_with(standby, number).unlink()
    wait_until(lambda: standby.ctl_json("status")["store"]["repaired_files"], "the repair", PATIENCE)
    each_broker_has(cluster, range(COUNT))


@pytest.mark.parametrize("when", ["running", "stopped", "killed"])
def test_two_members_with_damage_in_different_places_mend_each_other(cluster, when):
    if when == "running":
        wait_until_applied(cluster)
    if when == "stopped":
        stop(cluster)
    for member in cluster.members if when == "killed" else []:
        member.kill()
    for member, places in zip(cluster.brokers, [(500, 2500), (900, 5500)], strict=True):
        for number in places:
            flip(member, number)
    cluster.start()
    each_broker_has(cluster, range(COUNT))
    assert not any("from a copy" in member.log for member in cluster.members)


def test_a_member_that_lacks_part_of_its_log_at_a_start_gets_a_copy(cluster):
    standby = cluster.other(active(cluster.members))
    standby.kill()
    file_with(standby, 3000).unlink()
    cluster.start()
    each_broker_has(cluster, range(COUNT))
    wait_until(lambda: not (standby.data_dir / "journal.damaged").exists(), "the old journal to go")


def test_a_damaged_member_is_no_copy_and_nothing_is_given_up_while_the_other_is_away(cluster):
    stop(cluster)
    leader = cluster.start()
    standby = cluster.other(leader)
    standby.kill()
    flip(leader, 1500)
    assert leader.ctl("store", "scrub", check=False).returncode == 1
    assert leader.cluster()["copies"] == 0 and "NONE is whole" in leader.ctl("cluster", "status").stdout
    assert f"{standby.name} may have them" in leader.ctl("--yes", "store", "discard-damaged", check=False).stderr
    cluster.start()
    each_broker_has(cluster, range(COUNT))


def test_with_no_good_copy_one_command_gives_up_just_those_and_a_new_standby_is_filled(cluster):
    stop(cluster)
    leader = cluster.start()
    standby = cluster.other(leader)
    standby.wipe()
    flip(leader, 1500)
    standby.start()
    wait_until(lambda: "of queue 'q' in vhost '/'" in leader.alarms().get("store_damaged", ""), "the alarm", PATIENCE)
    [lost] = leader.ctl_json("--yes", "store", "discard-damaged")
    left = received(leader, COUNT - lost["messages"])
    gone = sorted(set(range(COUNT)) - set(left))
    assert 1500 in gone and gone == list(range(gone[0], gone[0] + lost["messages"])) and len(gone) < 70
    assert leader.ctl_json("queue", "show", "q")["discarded"]["damaged"] == len(gone)
    each_broker_has(cluster, left)


def test_damage_to_the_same_message_on_the_standby_shows_the_actives_too(cluster):
    stop(cluster)
    leader = cluster.start()
    for member in cluster.brokers:
        flip(member, 1500)
    assert cluster.other(leader).ctl("store", "scrub", check=False).returncode == 1
    wait_until(lambda: any(file["losses"] for file in damaged(leader)), "the active to know")
    leader.ctl("--yes", "store", "discard-damaged")
    wait_until(lambda: not any(map(damaged, cluster.brokers)), "both to be whole", PATIENCE)


def test_nothing_that_the_standby_has_is_given_up_while_a_large_repair_is_under_way(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, range(200), MIB)
    wait_until(lambda: leader.ctl_json("status")["store"]["live_bytes"] > 200 * MIB, "the compactor")
    for segment in sorted((leader.data_dir / "journal").glob("journal-0*"))[:4]:
        segment.unlink()
    wait_until(lambda: damaged(leader), "the damage to be found")
    leader.ctl("--yes", "store", "discard-damaged", check=False)
    assert numbers(leader) == list(range(200))


def test_a_member_that_has_been_removed_is_not_waited_for(cluster):
    stop(cluster)
    leader = cluster.start()
    standby = cluster.other(leader)
    standby.kill()
    leader.ctl("--yes", "cluster", "remove", standby.name)
    flip(leader, 1500)
    assert leader.ctl("store", "scrub", check=False).returncode == 1
    assert "Gave up" in leader.ctl("--yes", "store", "discard-damaged").stdout

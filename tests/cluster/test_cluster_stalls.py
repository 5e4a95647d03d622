"""Disks that hang or lag, large changes, and clocks that differ."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pika
import pytest
from cluster_traffic import PERSISTENT, numbers, send
from durability.test_clock import assert_nothing_has_aged, fill, reboot
from support.cluster import PATIENCE, active, whole
from support.faults import Clock, hung
from support.pika_helpers import connect
from support.system import accepts, wait_until

SMALL_MEMORY = '[limits]\nmemory = "16MiB"'


def test_an_active_whose_sync_hangs_hands_over(make_cluster, make_agent):
    cluster = make_cluster()
    first = cluster.start()
    second, agent = cluster.other(first), make_agent(first)
    send(first, [0])
    with hung(first), ThreadPoolExecutor() as threads:
        sending = threads.submit(send, first, [1])
        active([second])
        assert isinstance(sending.exception(PATIENCE), pika.exceptions.AMQPError)
        send(second, [2])
        assert "a sync of the disk has not finished" in first.alarms()["stalled"]
        assert first.cluster()["role"] != "active" and not accepts(first.ports["both"])
        wait_until(lambda: agent.fetch("/healthz", login=None).status == 503)
        wait_until(lambda: "one_copy" in second.alarms())
    assert whole(cluster.members) is second and "stalled" not in first.alarms()
    assert numbers(second) == [0, 1, 2]


def test_an_active_whose_writes_hang_lets_its_clients_go(make_cluster):
    cluster = make_cluster()
    first = cluster.start()
    send(first, [0])
    channel = connect(first).channel()
    # This write holds up the thread that replicates, so that one cannot end the term.
    with ThreadPoolExecutor() as threads, hung(first, "pwrite64", [first.data_dir / "journal/marks"]):
        threads.submit(send, first, [1])
        second = active([cluster.other(first)])
        wait_until(lambda: not accepts(first.ports["both"]), "the old active's ports to close")
        with pytest.raises(pika.exceptions.AMQPError):
            channel.basic_get("orders")
    assert whole(cluster.members) is second and numbers(second)[0] == 0


def test_an_active_whose_spill_store_hangs_hands_over(make_cluster):
    cluster = make_cluster(config=SMALL_MEMORY)
    first = cluster.start()
    second = cluster.other(first)
    send(first, [0])

    def flood():
        channel = connect(first).channel()
        channel.queue_declare("transient")
        for _ in range(400):
            channel.basic_publish("", "transient", bytes(100_000))

    with ThreadPoolExecutor() as threads, hung(first, "pwrite64", (first.data_dir / "spill").iterdir()):
        threads.submit(flood)
        send(active([second]), [1])
        assert "stalled" in first.alarms() and not accepts(first.ports["both"])
    assert whole(cluster.members) is second and numbers(second) == [0, 1]
    wait_until(lambda: first.alarms() == {})


def test_an_active_with_no_standby_stays_through_a_hang_and_says_so(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, [0])
    cluster.other(leader).kill()
    with ThreadPoolExecutor() as threads:
        with hung(leader):
            sending = threads.submit(send, leader, [1])
            wait_until(lambda: "stalled" in leader.alarms(), timeout=30)
            wait_until(lambda: [own["name"] for own in leader.cluster()["members"] if own["in_step"]] == ["c"])
        sending.result(PATIENCE)
    assert numbers(leader) == [0, 1]


def test_slow_syncs_of_the_others_do_not_cost_the_lead_but_a_hang_does(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, [0])
    term, others = leader.cluster()["term"], (cluster.other(leader), cluster.c)
    with ThreadPoolExecutor() as threads:
        with hung(others[0]), hung(others[1]):
            sending, until = threads.submit(send, leader, [1]), time.monotonic() + 2.5
            wait_until(lambda: time.monotonic() > until)
        sending.result(PATIENCE)
        assert (leader.cluster()["role"], leader.cluster()["term"]) == ("active", term)

        with hung(others[0]), hung(others[1]):
            assert isinstance(threads.submit(send, leader, [2]).exception(PATIENCE), pika.exceptions.AMQPError)
            wait_until(lambda: "no_active" in leader.alarms())


@pytest.mark.timeout(300)
def test_a_large_import_keeps_the_lead_and_the_clients(make_cluster, tmp_path):
    cluster = make_cluster()
    leader = cluster.start()
    term, settings = leader.cluster()["term"], {"vhost": "/", "durable": True, "arguments": {"x-message-ttl": 60_000}}
    queues = [{"name": f"queue-{number}", **settings} for number in range(990_000)]
    (tmp_path / "queues.json").write_text(json.dumps({"queues": queues}))
    with connect(leader) as connection, ThreadPoolExecutor() as threads:
        importing = threads.submit(leader.ctl, "definitions", "import", tmp_path / "queues.json")
        wait_until(lambda: "imported definitions" in leader.log or importing.done(), "the import", 100)
        # However fast this machine is, the others take a while to store it.
        with hung(cluster.other(leader)), hung(cluster.c):
            until = time.monotonic() + 2.5
            wait_until(lambda: time.monotonic() > until)
        importing.result()
        assert connection.channel().queue_declare("queue-989999", passive=True)
    assert whole(cluster.members) is leader and leader.cluster()["term"] == term


def test_a_large_transaction_reaches_the_standby_whole(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, [0])
    with connect(leader) as connection:
        channel = connection.channel()
        channel.tx_select()
        for number in range(1, 400):
            channel.basic_publish("", "orders", (b"%d " % number).ljust(50_000), PERSISTENT)
        channel.tx_commit()
    send(leader, [400])
    leader.kill()
    assert numbers(active([cluster.other(leader)])) == list(range(401))


def test_a_change_whose_outcome_is_unknown_says_so(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    others = (cluster.other(leader), cluster.c)
    with hung(others[0]), hung(others[1]):
        refusal = leader.ctl("vhost", "add", "perhaps", check=False)
    assert refusal.returncode == 1 and "it is not known whether" in refusal.stderr, refusal.stderr
    assert "perhaps" in whole(cluster.members).ctl("vhost", "list").stdout


def test_members_whose_clocks_differ_age_nothing(make_cluster):
    cluster = make_cluster()
    for member, offset in zip(cluster.members, ("+0", "+2h", "+5h"), strict=True):
        Clock(member, offset)
        reboot(member, synchronized=False)
    first = cluster.start()
    assert first is cluster.a
    fill(first)
    first.signal(signal.SIGKILL)
    assert_nothing_has_aged(active([cluster.b]))

    for member in cluster.members:
        member.kill()
    assert_nothing_has_aged(cluster.start())

"""Backlogs larger than memory, and a disk that is nearly full. bench/large-backlog does the same at full size."""

import re

from stored import body, create_queue, disk_bytes, drain, fill, peak_memory, ready
from support.amqp import RawConnection
from support.system import wait_until
from support.threads import frozen

MIB = 1 << 20
SMALL_MEMORY = '[limits]\nmemory = "16MiB"'


def test_transient_messages_touch_the_disk_only_when_memory_is_short(broker):
    create_queue(broker, "q", "")
    before = disk_bytes(broker.data_dir)
    fill(broker, "q", range(2000), size=10_000)
    assert disk_bytes(broker.data_dir) - before < 10_000


def test_transient_messages_spill_and_come_back_in_order(make_broker):
    broker = make_broker(config=SMALL_MEMORY)
    create_queue(broker, "q", "")
    before = peak_memory(broker)
    fill(broker, "q", range(20_000), size=10_000)
    assert disk_bytes(broker.data_dir / "spill") > 150 * MIB
    assert drain(broker, "q", 5000) == list(range(5000))
    fill(broker, "q", range(20_000, 22_000), size=10_000)
    wait_until(lambda: ready(broker, "q") == 17_000)
    assert drain(broker, "q") == list(range(5000, 22_000))
    assert peak_memory(broker) - before < 64 * MIB
    wait_until(lambda: disk_bytes(broker.data_dir / "spill") < 100 * MIB, "the space to come back")


def test_many_small_backlogs_spill_too(make_broker):
    broker = make_broker(config=SMALL_MEMORY)
    queues = [f"q{number}" for number in range(60)]
    for queue in queues:
        create_queue(broker, queue, "")
        fill(broker, queue, range(100), size=5000)
    for queue in queues:
        assert drain(broker, queue, 100) == list(range(100))


def test_persistent_and_transient_messages_keep_one_order_on_disk(make_broker):
    broker = make_broker(config=SMALL_MEMORY)
    with RawConnection(broker).open() as client:
        client.call(1, "queue.declare", queue="q", durable=True)
        for number in range(6000):
            client.publish(1, body(number, 5000), {"delivery_mode": 2 if number % 3 == 0 else 1}, key="q")
        client.call(1, "queue.declare", queue="synced", durable=True)
    assert drain(broker, "q", 3000) == list(range(3000))
    assert drain(broker.restart(), "q") == list(range(3000, 6000, 3))
    assert disk_bytes(broker.data_dir / "spill") < MIB


def test_a_durable_backlog_costs_disk_not_memory_and_gives_it_back(broker):
    create_queue(broker, "q")
    create_queue(broker, "forgotten")
    before = peak_memory(broker)
    for part in range(10):
        fill(broker, "forgotten", [part])
        fill(broker, "q", range(part * 3000, (part + 1) * 3000), size=10_000)
    assert peak_memory(broker) - before < 64 * MIB
    assert disk_bytes(broker.data_dir) > 280 * MIB

    broker.restart(kill=True)
    assert drain(broker, "q") == list(range(30_000))
    assert peak_memory(broker) - before < 64 * MIB
    wait_until(lambda: disk_bytes(broker.data_dir) < 150 * MIB, "the space to come back", timeout=30)
    assert drain(broker.restart(), "forgotten") == list(range(10))


def test_a_backlog_that_waits_for_the_disk_holds_up_no_other_queue(broker):
    for queue in ("backlog", "other"):
        create_queue(broker, queue)
    fill(broker, "backlog", range(10_000))
    with broker.restart().text() as client:
        # That thread does the reading.
        with frozen(broker, "chores"):
            client.command("PREFETCH 20000")
            client.send("SUBSCRIBE backlog")
            early = client.pending_deliveries()
            fill(broker, "other", range(100))
            assert (drain(broker, "other"), len(early) < 10_000) == (list(range(100)), True)
        deliveries = early + [client.delivery() for _ in range(10_000 - len(early))]
    assert [delivery.data for delivery in deliveries] == [body(number) for number in range(10_000)]


def test_a_purged_backlog_stays_gone(make_broker):
    broker = make_broker(config=SMALL_MEMORY)
    create_queue(broker, "q")
    fill(broker, "q", range(3000), size=10_000)
    with RawConnection(broker.restart()).open() as client:
        assert client.call(1, "queue.purge", queue="q")["messages"] == 3000
    fill(broker, "q", [7])
    assert drain(broker.restart(kill=True), "q") == [7]


def test_a_nearly_full_disk_blocks_producers_but_not_consumers(make_broker):
    broker = make_broker(config='[limits]\nmin_free_disk = "1MiB"')
    create_queue(broker, "q")
    fill(broker, "q", range(100))
    broker.config_file.write_text(broker.config_file.read_text().replace("1MiB", "1000TiB"))
    broker.restart()
    with RawConnection(broker).open() as amqp, broker.text() as text:
        amqp.call(1, "confirm.select")
        amqp.publish(1, body(100), {"delivery_mode": 2}, key="q")
        assert "disk" in amqp.expect("connection.blocked")["reason"]
        assert re.fullmatch("ERROR UNAVAILABLE .*low on disk", text.publish("q", body(101)))
        assert [alarm["kind"] for alarm in broker.ctl_json("status")["alarms"]] == ["disk"]
        assert drain(broker, "q") == list(range(100))
        wait_until(lambda: "low on disk" in broker.log)
        assert ready(broker, "q") == 0

"""Damage to a single broker's journal, together with other trouble."""

import subprocess

import pika
from support.damage import SMALL_SEGMENTS, body, fill, flip
from support.pika_helpers import connect, get, ready
from support.small_disk import MIB, SmallDisk
from support.system import program, wait_until


def give_up(broker):
    assert broker.ctl("store", "scrub", check=False).returncode == 1
    broker.ctl("--yes", "store", "discard-damaged")


def test_a_purge_frees_a_full_disk_that_is_damaged_too(make_broker):
    broker = make_broker(config=SMALL_SEGMENTS, start=False)
    with SmallDisk(broker, 64 * MIB) as disk, broker:
        fill(broker, range(4000))
        fill(broker, range(10_000, 30_000), ("large",))
        broker.restart()
        disk.fill()
        flip(broker, 1500, disk.path)
        give_up(broker)
        connect(broker).channel().queue_purge("large")
        wait_until(lambda: disk.free > 10 * MIB, "room")
        assert "No damage is known" in broker.ctl("store", "scrub").stdout


def test_a_given_up_message_that_is_still_in_memory_is_dead_lettered_whole(make_broker):
    broker, large = make_broker(config=SMALL_SEGMENTS), body(7) + bytes(100_000)
    channel = connect(broker).channel()
    channel.confirm_delivery()
    channel.queue_declare("dead", durable=True)
    for queue in ("q", "twin"):
        arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
        channel.queue_declare(queue, durable=True, arguments=arguments)
        channel.queue_bind(queue, "amq.fanout")
    channel.basic_publish("amq.fanout", "", large, pika.BasicProperties(delivery_mode=2))
    fill(broker, range(100, 3100), ("other",))
    wait_until(lambda: broker.ctl_json("status")["store"]["live_bytes"] > 3_100_000, "the compactor")
    flip(broker, 7)
    give_up(broker)
    channel.basic_reject(channel.basic_get("q")[0].delivery_tag, requeue=False)
    wait_until(lambda: ready(channel, "dead") == 1, "the dead letter")
    broker.restart()
    assert get(connect(broker).channel(), "dead").body == large
    broker.stop()
    subprocess.run([program("pillarbox"), "store", "verify", broker.data_dir], check=True)

"""A million delayed messages. PILLARBOX_DELAYED sets another number."""

import os
import random
import time

import pika
import pytest
from routing.routes import bound, exchange, remembered, send
from support.pika_helpers import get
from support.system import wait_until

COUNT = int(os.environ.get("PILLARBOX_DELAYED", "1000000"))


@pytest.mark.timeout(900)  # pika takes minutes to send them.
def test_many_delayed_messages_take_little_memory_and_do_not_hold_up_a_start(broker, channel, open_channel):
    exchange(channel, "x-delayed-message", {"x-delayed-type": "fanout"})
    bound(channel, "q")
    bulk, draw = channel.connection.channel(), random.Random(1)
    for _ in range(COUNT):
        delay = {"x-delay": draw.randrange(3_600_000, 7_200_000)}
        bulk.basic_publish("x", "", bytes(500), pika.BasicProperties(delivery_mode=2, headers=delay))
    wait_until(lambda: remembered(broker)["delayed"] == COUNT, "every message to arrive")
    send(channel, "", "due", headers={"x-delay": 1000})

    started = time.monotonic()
    channel = open_channel(broker.restart(kill=True))
    serving = time.monotonic() - started
    assert get(channel, "q", True).body == b"due"
    memory = broker.ctl_json("status")["memory"]
    print(f"serving after {serving:.2f} s, releasing after {time.monotonic() - started:.2f} s, {memory}")
    assert remembered(broker)["delayed"] == COUNT
    assert memory["resident_bytes"] < (100 << 20) + 100 * COUNT

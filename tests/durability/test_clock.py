"""Steps of the machine's clock, which must expire and release nothing."""

import time
import uuid

import pika
import pytest
from links.sites import links, set_link, wait_for
from support.faults import Clock
from support.pika_helpers import connect
from support.system import wait_until

HOUR_MS = 3_600_000
QUEUES = {"by-queue": 10, "by-message": 10, "delayed": 0, "once": 1}


def fill(broker, life_ms=HOUR_MS):
    """Confirms ten messages for each thing that goes by the time."""
    with connect(broker) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        arguments = {"by-queue": {"x-message-ttl": life_ms}, "once": {"x-deduplication-window": life_ms}}
        for queue in QUEUES:
            channel.queue_declare(queue, durable=True, arguments=arguments.get(queue))
        channel.exchange_declare("later", "x-delayed-message", durable=True, arguments={"x-delayed-type": "fanout"})
        channel.queue_bind("delayed", "later")
        for _ in range(10):
            channel.basic_publish("", "by-queue", b"", pika.BasicProperties(delivery_mode=2))
            channel.basic_publish("", "by-message", b"", pika.BasicProperties(delivery_mode=2, expiration=str(life_ms)))
            channel.basic_publish("later", "", b"", pika.BasicProperties(delivery_mode=2, headers={"x-delay": life_ms}))
            channel.basic_publish("", "once", b"", pika.BasicProperties(delivery_mode=2, message_id="same"))


def depths(broker):
    return {queue["name"]: queue["ready"] for queue in broker.ctl_json("queue", "list")}


def assert_nothing_has_aged(broker):
    # A message of a moment's life expires after whatever was overdue at the start.
    with connect(broker) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.basic_publish("", "once", b"", pika.BasicProperties(message_id="same"))
        channel.basic_publish("", "by-queue", b"", pika.BasicProperties(expiration="300"))
    wait_until(lambda: broker.ctl_json("status")["messages"]["discarded"]["expired"])
    assert depths(broker) == QUEUES


def reboot(broker, synchronized):
    """From its next start, the broker finds itself in another boot of its machine."""
    (broker.directory / "boot_id").write_text(str(uuid.uuid4()))
    steps = [f"mount --bind {broker.directory}/boot_id /proc/sys/kernel/random/boot_id", "mount -t tmpfs none /run"]
    steps += ["mkdir -p /run/systemd/timesync", "touch /run/systemd/timesync/synchronized"] * synchronized
    broker.wrapper = ["unshare", "-rm", "sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh"]


@pytest.mark.parametrize("kill", [False, True])
@pytest.mark.parametrize(
    ("at_start", "while_running", "while_stopped"), [("-2h", "+0", "+0"), ("+0", "+2h", "+2h"), ("+0", "+0", "+2h")]
)
def test_a_step_forward_ages_nothing(make_broker, at_start, while_running, while_stopped, kill):
    broker = make_broker(start=False)
    clock = Clock(broker, at_start)
    broker.start()
    clock.set(while_running)
    fill(broker)
    broker.kill() if kill else broker.stop()
    clock.set(while_stopped)
    assert_nothing_has_aged(broker.start())


def test_a_step_back_holds_nothing_up_and_time_runs_while_the_broker_is_stopped(make_broker):
    broker = make_broker(start=False)
    clock = Clock(broker, "+2h")
    fill(broker.start(), life_ms=3000)
    due = time.monotonic() + 3
    broker.stop()
    clock.set("+0")
    wait_until(lambda: time.monotonic() > due)
    broker.start()
    wait_until(lambda: depths(broker) == {**QUEUES, "by-queue": 0, "by-message": 0, "delayed": 10}, timeout=2)


def test_a_reboot_counts_its_time_only_by_a_clock_that_is_known_to_be_right(make_broker):
    broker = make_broker(start=False)
    clock = Clock(broker)
    reboot(broker, synchronized=True)
    fill(broker.start())
    broker.kill()
    clock.set("+2h")
    reboot(broker, synchronized=False)
    assert_nothing_has_aged(broker.start())

    clock.set("+0")
    reboot(broker, synchronized=True)
    broker.restart().stop()
    clock.set("+2h")
    reboot(broker, synchronized=True)
    broker.start()
    wait_until(lambda: depths(broker) == {**QUEUES, "by-queue": 0, "by-message": 0, "delayed": 10})


def test_dates_follow_the_corrected_clock(make_broker):
    broker = make_broker(start=False)
    clock = Clock(broker, "-2h")
    broker.start()
    set_link(broker, "shovel", "idle", src_uri="amqp://", src_queue="from", dest_uri="amqp://", dest_queue="to")
    wait_for(broker, "idle", state="running")
    clock.set("+0")
    with connect(broker) as connection:
        wait_until(lambda: abs(broker.ctl_json("connection", "list")[0]["connected_at"] - time.time()) < 60)
        channel = connection.channel()
        channel.queue_declare("dead")
        arguments = {"x-message-ttl": 0, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
        channel.queue_declare("dying", arguments=arguments)
        channel.basic_publish("", "dying", b"")
        died = wait_until(lambda: channel.basic_get("dead")[1]).headers["x-death"][0]["time"]
    assert abs(died.timestamp() - time.time()) < 60
    assert abs(links(broker)["idle"]["since"] - time.time()) < 60

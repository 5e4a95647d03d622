"""What exchanges, queues and links remember goes with the lead."""

from support.group import active
from support.pika_helpers import connect, drain, get, publish

HOUR = 3_600_000


def test_windows_delays_last_values_and_shovels_survive_a_failover(make_group):
    group = make_group(witness=True)
    first = group.start()
    channel = connect(first).channel()
    channel.confirm_delivery()
    channel.queue_declare("once", durable=True, arguments={"x-deduplication-window": HOUR})
    channel.queue_declare("prices", durable=True, arguments={"x-conflate": True})
    for queue in ("late", "dear", "from", "to"):
        channel.queue_declare(queue, durable=True)
    channel.exchange_declare("later", "x-delayed-message", durable=True, arguments={"x-delayed-type": "fanout"})
    channel.exchange_declare("last", "x-last-value", durable=True)
    channel.queue_bind("late", "later")
    first.ctl("link", "shovel", "move", "src-uri=amqp://", "src-queue=from", "dest-uri=amqp://", "dest-queue=to")
    publish(channel, "once", "original", message_id="1", delivery_mode=2)
    publish(channel, "prices", "old", delivery_mode=2)
    for key, price in (("a", 1), ("b", 20)):
        publish(channel, key, key, exchange="last", headers={"price": price}, delivery_mode=2)
    publish(channel, "", "delayed", exchange="later", headers={"x-delay": 1000}, delivery_mode=2)
    first.kill()

    with connect(active([member for member in group.brokers if member is not first])) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        assert get(channel, "late").body == b"delayed"
        publish(channel, "once", "again", message_id="1", delivery_mode=2)
        publish(channel, "prices", "new", delivery_mode=2)
        publish(channel, "from", "moved")
        channel.queue_bind("dear", "last", "#", {"x-selector": "price > 10"})
        assert get(channel, "to").body == b"moved"
        assert [drain(channel, queue) for queue in ("once", "prices", "dear")] == [["original"], ["new"], ["b"]]

"""What exchanges, queues and links remember goes with the lead."""

from links.sites import federate, open_channel, set_link, subscribe, wait_for
from support.cluster import active
from support.pika_helpers import connect, drain, get, publish
from support.system import ROOT

HOUR = 3_600_000


def test_windows_delays_last_values_and_shovels_survive_a_failover(make_cluster):
    cluster = make_cluster(witness=True)
    first = cluster.start()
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

    with connect(active([member for member in cluster.brokers if member is not first])) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        assert get(channel, "late").body == b"delayed"
        publish(channel, "once", "again", message_id="1", delivery_mode=2)
        publish(channel, "prices", "new", delivery_mode=2)
        publish(channel, "from", "moved")
        channel.queue_bind("dear", "last", "#", {"x-selector": "price > 10"})
        assert get(channel, "to").body == b"moved"
        assert [drain(channel, queue) for queue in ("once", "prices", "dear")] == [["original"], ["new"], ["b"]]


def test_plugins_and_federation_survive_a_failover(make_cluster, make_broker):
    upstream, cluster = make_broker(), make_cluster(definitions=federate("amq.topic"))
    first = cluster.start()
    first.ctl("plugin", "add", "x-range", ROOT / "examples/plugins/range.wat")
    channel = open_channel(first)
    channel.exchange_declare("ranges", "x-range", durable=True)
    subscribe(channel, "low", "ranges", "0-9")
    subscribe(channel, "prices", "amq.topic", "price.*")
    set_link(first, "upstream", "up", uri=upstream.url("consumer"))
    wait_for(first, "up", state="running", bindings=1)
    first.kill()
    publish(open_channel(upstream), "price.x", "during the failover", exchange="amq.topic", delivery_mode=2)

    channel = open_channel(active([cluster.other(first)]))
    assert get(channel, "prices").body == b"during the failover"
    for number in ("7", "70"):
        publish(channel, f"order.{number}", number, exchange="ranges")
    assert drain(channel, "low") == ["7"]

"""What a link does with messages that its destination does not take."""

import pytest
from links.sites import federate, links, open_channel, queue_names, set_link, subscribe, through, wait_for
from support.pika_helpers import drain, get, publish, ready
from support.system import wait_until

HERE = "amqp://"
near_and_far = pytest.mark.parametrize("is_remote", [False, True], ids=["here", "remote"])


def uri(broker, is_remote):
    return broker.url() if is_remote else HERE


@near_and_far
def test_what_no_queue_takes_stays_at_the_source(broker, is_remote):
    channel = open_channel(broker)
    channel.queue_declare("in", durable=True, arguments={"x-delivery-limit": 0})
    subscribe(channel, "out", "amq.direct", "orders")
    publish(channel, "in", *"abc", delivery_mode=2)
    ends = {"src_uri": HERE, "src_queue": "in", "dest_uri": uri(broker, is_remote), "dest_exchange": "amq.direct"}
    set_link(broker, "shovel", "s", dest_exchange_key="odrers", src_delete_after="queue-length", **ends)
    status = wait_for(broker, "s", state="blocked", unconfirmed=3)
    assert status["forwarded"] == 0 and "exchange 'amq.direct' with the key 'odrers'" in status["problem"]
    assert "odrers" in broker.ctl("doctor", "--watch", "0.1", check=False).stdout
    assert broker.ctl_json("status")["messages"]["unroutable"] == 0

    set_link(broker, "shovel", "s", dest_exchange_key="orders", **ends)
    wait_for(broker, "s", state="running", forwarded=3)
    assert drain(channel, "out") == list("abc")


@pytest.mark.parametrize("destination", ["here", "remote", "rabbitmq"])
def test_the_others_pass_once_and_the_rest_follows_a_binding(request, broker, name, destination):
    far = request.getfixturevalue("rabbitmq") if destination == "rabbitmq" else broker
    channel, there = open_channel(broker), open_channel(far)
    channel.queue_declare("in")
    subscribe(there, name, "amq.headers", **{name: "early"})
    for kind in ["late", "early"] * 5:
        publish(channel, "in", "same", headers={name: kind})
    ends = {"src_uri": HERE, "src_queue": "in", "dest_uri": uri(far, destination != "here")}
    set_link(broker, "shovel", "s", dest_exchange="amq.headers", **ends)
    wait_for(broker, "s", state="blocked", forwarded=5, unconfirmed=5)
    subscribe(there, f"{name}-late", "amq.headers", **{name: "late"})
    wait_for(broker, "s", state="running", forwarded=10, unconfirmed=0, failures=0)
    assert (ready(there, name), ready(there, f"{name}-late")) == (5, 5)


@near_and_far
def test_what_is_dropped_is_not_counted_as_forwarded(broker, is_remote):
    channel = open_channel(broker)
    subscribe(channel, "in", "amq.fanout")
    ends = {"src_uri": HERE, "dest_uri": uri(broker, is_remote), "dest_exchange": "amq.direct"}
    set_link(broker, "shovel", "asked", src_queue="in", dest_unroutable="drop", **ends)
    set_link(broker, "shovel", "subscriber", src_exchange="amq.fanout", **ends)
    wait_for(broker, "subscriber", state="running")
    publish(channel, "", *"abc", exchange="amq.fanout")
    for name in ("asked", "subscriber"):
        wait_for(broker, name, state="running", skipped=3, forwarded=0, unconfirmed=0)


@near_and_far
def test_a_last_value_exchange_takes_what_no_queue_wants_yet(broker, is_remote):
    channel = open_channel(broker)
    channel.exchange_declare("prices", "x-last-value")
    channel.queue_declare("in")
    publish(channel, "in", "old", "new")
    destination = {"dest_uri": uri(broker, is_remote), "dest_exchange": "prices"}
    set_link(broker, "shovel", "s", src_uri=HERE, src_queue="in", **destination)
    wait_for(broker, "s", forwarded=2)
    subscribe(channel, "out", "prices", "in")
    assert drain(channel, "out") == ["new"]


@pytest.mark.parametrize("remote_end", [None, "src_uri", "dest_uri"])
@pytest.mark.parametrize(
    "place",
    [
        {"dest_queue": "jobs"},
        {"dest_exchange": "work"},
        {"dest_queue": "jobs", "dest_publish_properties": '{"headers": {"retried": true}}'},
    ],
    ids=["queue", "exchange", "new headers"],
)
def test_dead_letters_that_come_back_are_no_duplicates(broker, remote_end, place):
    channel, window = open_channel(broker), {"x-deduplication-window": 600_000}
    dies = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    channel.queue_declare("dead", durable=True)
    channel.queue_declare("jobs", durable=True, arguments=window | dies)
    channel.exchange_declare("work", "x-delayed-message", arguments=window | {"x-delayed-type": "fanout"})
    channel.queue_bind("jobs", "work")
    publish(channel, "", "job", exchange="work", message_id="1", headers={"x-delay": 1})
    uris = {end: uri(broker, end == remote_end) for end in ("src_uri", "dest_uri")}
    set_link(broker, "shovel", "s", src_queue="dead", **uris, **place)
    for _ in range(2):
        channel.basic_reject(get(channel, "jobs").method.delivery_tag, requeue=False)
    back = get(channel, "jobs", auto_ack=True)

    # Still duplicates: a message that has not died, and a client's own account of a death.
    publish(channel, "dead", "again", message_id="1")
    channel.basic_publish("work", "", back.body, back.properties, mandatory=True)
    wait_for(broker, "s", forwarded=3)
    assert (back.body, drain(channel, "jobs")) == (b"job", [])


def test_links_follow_an_exchange_that_is_deleted_and_made_again(make_broker):
    far, near = make_broker(), make_broker(definitions=federate("news"))
    there, here = open_channel(far), open_channel(near)
    for channel in (there, here):
        channel.exchange_declare("news", "fanout", durable=True)
    subscribe(here, "federated", "news")
    set_link(near, "upstream", "u", uri=far.url())
    set_link(near, "shovel", "s", src_uri=far.url(), src_exchange="news", dest_uri=HERE, dest_queue="shovelled")
    wait_until(lambda: [link["state"] for link in links(near).values()] == ["running"] * 2, "both links")
    there.exchange_delete("news")
    there.exchange_declare("news", "fanout", durable=True)
    wait_until(lambda: [own["source"] for own in far.ctl_json("binding", "list")].count("news") == 2, "the bindings")
    publish(there, "", "hello", exchange="news")
    assert get(here, "federated").body == get(here, "shovelled").body == b"hello"


def test_a_deleted_link_removes_its_queue_once_the_source_is_back(make_broker, make_proxy):
    far, near = make_broker(), make_broker()
    proxy = make_proxy(far)
    set_link(near, "shovel", "s", src_uri=through(proxy, far), src_exchange="amq.fanout", dest_uri=HERE)
    wait_for(near, "s", state="running")
    proxy.cut()
    near.ctl("--yes", "link", "delete", "s")
    wait_until(lambda: "has left the queue" in near.log, "the first attempt")
    proxy.mend()
    wait_until(lambda: not queue_names(far), "the queue to go")

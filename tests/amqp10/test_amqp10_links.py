"""Logins, addresses, credit and outcomes, with Qpid Proton."""

import time

import pytest
from proton_client import Configure, bodies, drain, fetch, link_error, outcome, proton, receiver, send, settle, sync
from support.pika_helpers import drain as drain_091
from support.pika_helpers import ready

Delivery, Message = proton.Delivery, proton.Message


def test_the_separate_ports_over_tls(tls_server, connect, name):
    producer, consumer = connect(tls_server, "producer"), connect(tls_server, "consumer")
    send(producer, name, "one", "two", durable=True)
    assert bodies(consumer, f"/queues/{name}") == ["one", "two"]
    with link_error("amqp:unauthorized-access", f"consumer port ({tls_server.ports['consumer']})"):
        receiver(producer, name)
    with link_error("amqp:unauthorized-access", "producer port"):
        consumer.create_sender(None)


def test_login_by_certificate(tls_server, connect, name):
    client = connect(tls_server, certificate=tls_server.admin_certificate)
    send(client, name, "m", user_id=b"admin")
    assert fetch(receiver(client, name))[0].user_id == b"admin"
    assert outcome(client.create_sender(name), Message("m", user_id=b"app")) == Delivery.REJECTED


def test_refused_logins(server, connect):
    with pytest.raises(proton.ConnectionException, match="Authentication failed"):
        connect(server, password="wrong")
    with pytest.raises(proton.ConnectionException, match="vhost nowhere not found"):
        sync(connect(server, virtual_host="vhost:nowhere"))


def test_vhosts_are_apart(server, client, connect, name):
    other = connect(server, virtual_host="vhost:other")
    send(other, name, "m")
    assert (bodies(client, name), bodies(other, name)) == ([], ["m"])


def test_permissions(server, connect, declare, name):
    limited, address = connect(server, user="limited"), declare()
    with link_error("amqp:unauthorized-access", "write access"):
        limited.create_sender(address)
    with link_error("amqp:unauthorized-access", "read access"):
        receiver(limited, address)
    with link_error("amqp:unauthorized-access", "topic"):
        limited.create_sender("/exchanges/amq.topic/other.key")
    with link_error("amqp:not-found", "configure access"):
        receiver(limited, f"read-{name}")
    assert outcome(limited.create_sender(None), Message("m", address=address)) == Delivery.REJECTED


def test_addresses(client, channel, declare, name):
    declare(f"{name}/é")
    channel.queue_bind(f"{name}/é", "amq.direct", f"{name} key")
    send(client, f"/queues/{name}%2F%C3%A9", b"encoded", inferred=True)
    send(client, f"{name}/é", b"bare", inferred=True)
    send(client, f"/exchanges/amq.direct/{name}%20key", b"routed", inferred=True)
    assert drain_091(channel, f"{name}/é") == ["encoded", "bare", "routed"]
    assert outcome(client.create_sender(f"/exchanges/amq.direct/{name}"), Message("m")) == Delivery.RELEASED
    for missing in (f"/queues/{name}", f"/exchanges/{name}/key"):
        with link_error("amqp:not-found", name):
            client.create_sender(missing)
    with link_error("amqp:invalid-field", "/queues/NAME"):
        client.create_sender("/queus/q")


def test_the_anonymous_relay(client, declare):
    relay, address = client.create_sender(None), declare()
    targets = [address, "/queues/nowhere", "/exchanges/nowhere", None, address]
    states = [outcome(relay, Message("m", address=to)) for to in targets]
    assert states == [Delivery.ACCEPTED, Delivery.RELEASED, Delivery.REJECTED, Delivery.REJECTED, Delivery.ACCEPTED]
    assert bodies(client, address) == ["m", "m"]


def test_credit_is_exact(client, channel, name):
    send(client, name, *"abcde")
    link = receiver(client, name)
    link.flow(2)
    client.wait(lambda: len(link.fetcher.incoming) == 2)
    assert ready(channel, name) == 3
    assert drain(link) == list("abcde")
    send(client, name, "f")
    assert (link.credit, ready(channel, name)) == (0, 1)


def test_outcomes(client, declare, name):
    dead = declare(f"{name}-dead")
    address = declare(dead_letter_exchange="", dead_letter_routing_key=f"{name}-dead")
    send(client, address, "first", "second")
    link = receiver(client, address)

    def attempt(state, **fields):
        message, delivery = fetch(link)
        for field, value in fields.items():
            setattr(delivery.local, field, value)
        settle(delivery, state)
        sync(client)
        return message.body, message.first_acquirer, message.delivery_count, message.annotations.get("x-opt-why")

    why = {proton.symbol("x-opt-why"): "busy"}
    assert attempt(Delivery.RELEASED) == ("first", True, 0, None)
    assert attempt(Delivery.MODIFIED, failed=True, annotations=why) == ("first", False, 0, None)
    assert attempt(Delivery.MODIFIED, undeliverable=True) == ("first", False, 1, "busy")
    assert attempt(Delivery.REJECTED) == ("second", True, 0, None)
    assert (drain(link), bodies(client, dead)) == ([], ["first", "second"])


def test_unsettled_deliveries_return_with_their_link(client, name):
    send(client, name, "a", "b")
    first, second = receiver(client, name, name="first"), receiver(client, name, name="second")
    fetch(first)
    _, kept = fetch(second)
    first.close()
    message, delivery = fetch(second)
    assert (message.body, message.delivery_count) == ("a", 1)
    settle(kept), settle(delivery), second.close()
    assert bodies(client, name) == []


def test_settlement_modes(client, name):
    second = Configure(lambda link: setattr(link, "rcv_settle_mode", proton.Link.RCV_SECOND))
    send(client, name, "presettled", options=proton.reactor.AtMostOnce())
    sender = client.create_sender(name, options=second)
    sent = sender.link.send(Message("settled second"))
    client.wait(lambda: sent.remote_state == Delivery.ACCEPTED)
    assert not sent.settled

    link = receiver(client, name, options=proton.reactor.AtMostOnce())
    assert fetch(link)[1].settled
    link.close()
    link = receiver(client, name, options=second)
    message, delivery = fetch(link)
    delivery.update(Delivery.ACCEPTED)
    client.wait(lambda: delivery.settled)
    link.close()
    assert (message.body, bodies(client, name)) == ("settled second", [])


def test_a_full_queue_stops_only_its_own_link(client, declare, name):
    full = client.create_sender(declare(max_length=2, overflow="reject-publish"))
    full.send(Message("a")), full.send(Message("b"))
    waiting = full.link.send(Message("c"))
    send(client, f"{name}-other", "goes on")
    assert full.credit < 0 and not waiting.remote_state
    link = receiver(client, name)
    assert fetch(link)[0].body == "a"
    client.wait(lambda: waiting.remote_state == Delivery.ACCEPTED)
    assert drain(link) == ["b", "c"]
    relay = client.create_sender(None)
    states = [outcome(relay, Message("m", address=name)) for _ in range(3)]
    assert states == [Delivery.ACCEPTED, Delivery.ACCEPTED, Delivery.REJECTED]


def test_large_messages_in_small_frames(server, connect, name):
    client, body = connect(server, max_frame_size=512), bytes(range(256)) * 4099
    send(client, name, body, body[1:], inferred=True)
    assert bodies(client, name) == [body, body[1:]]


def test_an_aborted_transfer_leaves_nothing(client, name):
    sender = client.create_sender(name)
    client.wait(lambda: sender.credit)
    aborted = sender.link.delivery("aborted")
    sender.link.stream(Message(b"x" * 500_000).encode()[:300_000])
    client.wait(lambda: not aborted.pending)
    aborted.abort()
    sender.send(Message("whole"))
    assert bodies(client, name) == ["whole"]


def test_the_size_limit(make_broker, connect):
    client = connect(make_broker(config='[limits]\nmessage_size = "1KiB"'))
    sender = client.create_sender("q")
    states = [outcome(sender, Message(b"x" * size, inferred=True)) for size in (1024, 1025)]
    assert states == [Delivery.ACCEPTED, Delivery.REJECTED]
    with link_error("amqp:link:message-size-exceeded"):
        sender.send(Message(b"x" * 500_000))


def test_browsing_takes_nothing(client, name):
    send(client, name, *"abc")
    assert bodies(client, name, options=proton.reactor.Copy()) == bodies(client, name) == list("abc")


def test_selectors(client, name):
    send(client, name, "red", properties={"colour": "red", "size": 3}, id="ID:1", creation_time=1.5)
    send(client, name, "blue", properties={"colour": "blue", "size": 7}, subject="order", priority=9)
    for selector, expected in {
        "colour = 'blue' AND size > 5": ["blue"],
        "JMSType = 'order'": ["blue"],
        "JMSPriority = 4": ["red"],
        "JMSMessageID = 'ID:1' AND JMSTimestamp = 1500": ["red"],
        "JMSDeliveryMode = 'PERSISTENT'": [],
    }.items():
        assert bodies(client, name, options=[proton.reactor.Selector(selector), proton.reactor.Copy()]) == expected
    assert bodies(client, name, options=proton.reactor.Selector("size = 7")) == ["blue"]
    assert bodies(client, name) == ["red"]
    with link_error("amqp:invalid-field", "selector"):
        receiver(client, name, options=proton.reactor.Selector("size >"))


def test_a_dynamic_node_ends_with_its_link(server, client, connect):
    link = receiver(client, None, dynamic=True)
    address, other = link.remote_source.address, connect(server)
    sender = other.create_sender(address)
    sender.send(Message("reply"))
    assert drain(link) == ["reply"]
    with link_error("amqp:resource-locked"):
        receiver(other, address)
    link.close()
    with link_error("amqp:resource-deleted"):
        outcome(sender, Message("late"))
        sync(other)
    with link_error("amqp:not-found"):
        other.create_sender(address, name="again")


def test_deleting_a_queue_ends_its_links(client, channel, name):
    link = receiver(client, name)
    channel.queue_delete(name)
    with link_error("amqp:resource-deleted", name):
        fetch(link)


def test_the_broker_keeps_an_idle_connection_alive(server, connect, name):
    client, start = connect(server, heartbeat=4), time.monotonic()
    before = client.conn.transport.frames_input
    client.wait(lambda: time.monotonic() > start + 5)
    assert client.conn.transport.frames_input > before
    send(client, name, "still here")


def test_administrators_see_and_close_connections(broker, connect):
    client = connect(broker)
    link = receiver(client, "q")
    [listed] = broker.ctl_json("connection", "list")
    assert listed["protocol"] == "AMQP 1.0"
    broker.ctl("connection", "close", listed["id"], "--yes")
    with pytest.raises(proton.utils.ConnectionClosed, match="amqp:connection:forced"):
        fetch(link)

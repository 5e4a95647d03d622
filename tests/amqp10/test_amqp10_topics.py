"""Topics and temporary destinations, with links set up as Qpid JMS sets them up."""

from proton_client import Configure, bodies, capabilities, drain, fetch, link_error, proton, receiver, send, sync

TOPIC = capabilities("topic")
DURABLE = proton.reactor.DurableSubscription()
NO_SOURCE = Configure(lambda link: setattr(link.source, "type", proton.Terminus.UNSPECIFIED))


def publish(client, topic, *bodies, **fields):
    send(client, topic, *bodies, options=TOPIC, durable=True, **fields)


def leave(link):
    """Detaches without closing, which keeps a durable subscription."""
    link.link.detach()
    sync(link.connection)


def test_each_subscriber_gets_a_copy(client, channel, name):
    publish(client, f"{name}.a", "accepted, though nobody listens")
    exact = receiver(client, f"{name}.a", options=TOPIC)
    wild = receiver(client, f"/exchanges/amq.topic/{name}.*")
    picky = receiver(client, f"{name}.#", options=[TOPIC, proton.reactor.Selector("size > 1")])
    publish(client, f"{name}.a", "small", properties={"size": 1})
    relayed = proton.Message("large", address=f"{name}.b", properties={"size": 2})
    relayed.annotations = {proton.symbol("x-opt-jms-dest"): proton.byte(1)}
    client.create_sender(None).send(relayed)
    assert (drain(exact), drain(wild), drain(picky)) == (["small"], ["small", "large"], ["large"])


def test_a_durable_subscription_lasts_until_it_is_closed(broker, connect):
    client = connect(broker, container_id="shop")
    leave(receiver(client, "news", name="mine", options=[TOPIC, DURABLE]))
    publish(client, "news", "while away")
    client = connect(broker.restart(kill=True), container_id="shop")
    link = receiver(client, "news", name="mine", options=[TOPIC, DURABLE])
    assert drain(link) == ["while away"]
    with link_error("amqp:resource-locked", "subscription:shop:mine"):
        receiver(connect(broker, container_id="shop"), "news", name="mine", options=[TOPIC, DURABLE])
    client.close()

    unsubscribe = receiver(connect(broker, container_id="shop"), None, name="mine", options=NO_SOURCE)
    assert unsubscribe.remote_source.address == "news"
    unsubscribe.close()
    assert broker.ctl_json("queue", "list") == []
    with link_error("amqp:not-found", "mine"):
        receiver(connect(broker, container_id="shop"), None, name="mine", options=NO_SOURCE)


def test_a_changed_subscription_starts_afresh(server, client, connect, name):
    first = connect(server, container_id=name)
    receiver(first, f"{name}.old", name="mine", options=[TOPIC, DURABLE])
    first.close()
    publish(client, f"{name}.old", "before")
    link = receiver(connect(server, container_id=name), f"{name}.new", name="mine", options=[TOPIC, DURABLE])
    publish(client, f"{name}.old", "old")
    publish(client, f"{name}.new", "new")
    assert drain(link) == ["new"]


def test_a_shared_subscription_deals_each_message_once(server, client, connect, name):
    shared = capabilities("topic", "shared", "global")
    links = [receiver(connect(server), name, name=f"{name}|global-volatile{n}", options=shared) for n in (1, 2)]
    publish(client, name, "a", "b")
    assert [fetch(link)[0].body for link in links] == ["a", "b"]
    with link_error("amqp:resource-locked"):
        receiver(client, f"{name}.other", name=f"{name}|global-volatile3", options=shared)
    for link in links:
        link.close()
    assert bodies(client, name, name=f"{name}|global-volatile4", options=shared) == []


def test_a_shared_durable_subscription_is_not_removed_while_in_use(client, name):
    options = [capabilities("topic", "shared"), DURABLE]
    first, second = (receiver(client, name, name=link, options=options) for link in (name, f"{name}|2"))
    first.close()
    assert first.remote_condition.name == "amqp:resource-locked"
    publish(client, name, "m")
    assert drain(second) == ["m"]


def test_temporary_destinations(server, client, connect):
    consumer = connect(server, "consumer")
    for kind in ("temporary-queue", "temporary-topic"):
        dynamic = Configure(lambda link: setattr(link.target, "dynamic", True))
        maker = consumer.create_sender(None, name=kind, options=[dynamic, capabilities(kind)])
        link = receiver(consumer, maker.remote_target.address, options=capabilities(kind))
        send(client, maker.remote_target.address, "reply", options=capabilities(kind))
        assert drain(link) == ["reply"]

"""Selectors, private queues and counts of missed messages in the text protocol."""

from support.pika_helpers import Consumer, declare, get, publish


def test_selectors_on_bindings_and_subscriptions(broker, channel):
    with broker.text() as text:
        text.command("CREATE_QUEUE where")
        assert text.command("CREATE_BINDING where * where name <> 'a  b'") == "BINDING_CREATED"
        assert "BAD_COMMAND invalid selector at position 4" in text.command("SUBSCRIBE where WHERE n >")
        text.send("SUBSCRIBE where WHERE n > 1")
        assert text.command("SUBSCRIBE where").startswith("ERROR CONFLICT")
        for name, number in [("a  b", 2), ("a b", 1), ("a b", 3)]:
            publish(channel, "k", str(number), exchange="pillarbox.text", headers={"name": name, "n": number})
        assert text.delivery().data == b"3"
        assert get(channel, "where").body == b"1"
        assert text.command("DELETE_BINDING where * WHERE name <> 'a  b'") == "BINDING_DELETED"
        assert broker.ctl_json("binding", "list") == []


def test_a_request_and_its_reply_need_no_declared_queue(broker, channel):
    with broker.text("consumer") as inbox, broker.text("producer") as sender, broker.text() as service:
        verb, address = inbox.command("SUBSCRIBE_PRIVATE").split()
        assert (verb, inbox.command("SUBSCRIBE_PRIVATE")) == ("PRIVATE_QUEUE", f"PRIVATE_QUEUE {address}")
        assert service.command(f"SUBSCRIBE {address}").startswith("ERROR NOT_FOUND")
        service.command("CREATE_QUEUE jobs")
        service.command("CREATE_BINDING jobs job.*")

        assert sender.command(f"REQUEST {address} job.a 4 ping") == "MESSAGE_CREATED 1"
        publish(channel, get(channel, "jobs", True).properties.reply_to, "from AMQP")
        assert inbox.delivery().data == b"from AMQP"

        sender.command(f"REQUEST {address} job.b 0")
        assert service.command("SUBSCRIBE jobs REPLY_TO") == f"REPLY_TO 1 {address}"
        assert service.delivery().key == "job.b"
        assert service.command(f"REPLY {address} 4 pong") == "MESSAGE_CREATED 1"
        assert inbox.delivery().data == b"pong"

        replies = Consumer(channel, "amq.rabbitmq.reply-to", auto_ack=True)
        publish(channel, "jobs", "", reply_to="amq.rabbitmq.reply-to")
        service.command(f"REPLY {service.reply().split()[2]} 9 from text")
        assert replies.wait(1) == ["from text"]

        inbox.command(f"UNSUBSCRIBE {address}")
        assert sender.command(f"REPLY {address} 4 late") == "MESSAGE_CREATED 0"


def test_a_subscriber_is_told_how_many_it_missed(broker, channel):
    queue = declare(channel, "short", max_length=1)
    with broker.text() as text:
        text.command("PREFETCH 1")
        text.send(f"SUBSCRIBE {queue} MISSED")
        text.pending_deliveries()
        publish(channel, queue, "1", "2", "3", "4")
        assert text.command(f"MESSAGE_RECEIVED {text.delivery().id}") == "MISSED short 2"
        assert text.delivery().data == b"4"

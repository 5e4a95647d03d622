"""Local transactions, with Qpid Proton's own controller."""

import pytest
from proton_client import bodies, fetch, link_error, proton, receiver, send, settle, sync
from support.definitions import PASSWORD, permission, user
from support.small_disk import MIB, SmallDisk

Message = proton.Message
ROLLBACK = "amqp:transaction:rollback"


class Transaction(proton.handlers.TransactionHandler):
    def __init__(self, connection):
        self.connection, self.result = connection, None
        self.own = connection.container.declare_transaction(connection.conn, handler=self)
        assert self.wait() == "declared"

    def wait(self):
        self.connection.wait(lambda: self.result)
        result, self.result = self.result, None
        return result

    def commit(self):
        self.own.commit()
        return self.wait()

    def abort(self):
        self.own.abort()
        return self.wait()

    def on_transaction_declared(self, _):
        self.result = "declared"

    def on_transaction_committed(self, _):
        self.result = "committed"

    def on_transaction_aborted(self, _):
        self.result = "aborted"

    def on_transaction_commit_failed(self, event):
        self.result = event.delivery.remote.condition.name


def start_moving(client, source, target):
    """Takes a message from one queue and sends another to a second, in a transaction that stays open."""
    link, sender, transaction = receiver(client, source), client.create_sender(target), Transaction(client)
    message, delivery = fetch(link)
    transaction.own.accept(delivery)
    sent = transaction.own.send(sender.link, Message(f"from {message.body}", durable=True))
    client.wait(lambda: sent.settled)
    return transaction, link


def test_a_commit_is_whole_and_durable(broker, connect):
    client = connect(broker)
    send(client, "in", "job", durable=True)
    transaction, _ = start_moving(client, "in", "out")
    assert bodies(client, "out") == []
    assert transaction.commit() == "committed"
    client = connect(broker.restart(kill=True))
    assert (bodies(client, "in"), bodies(client, "out")) == ([], ["from job"])


def test_a_rollback_undoes_both_halves(client, name):
    send(client, name, "job")
    transaction, link = start_moving(client, name, f"{name}-out")
    assert transaction.abort() == "aborted"
    message, delivery = fetch(link)
    settle(delivery)
    assert (message.body, bodies(client, f"{name}-out")) == ("job", [])


def test_a_lost_connection_rolls_back(server, client, connect, name):
    send(client, name, "job")
    leaving = connect(server)
    start_moving(leaving, name, f"{name}-out")
    leaving.close()
    assert (bodies(client, name), bodies(client, f"{name}-out")) == (["job"], [])


def test_a_rejected_message_fails_the_commit(client, declare):
    address, relay, transaction = declare(), client.create_sender(None), Transaction(client)
    client.wait(lambda: relay.credit)
    for to in (address, "/exchanges/nowhere"):
        transaction.own.send(relay.link, Message("m", address=to))
    sync(client)
    assert (transaction.commit(), bodies(client, address)) == ("amqp:transaction:rollback", [])


def test_transactions_are_apart(client, name):
    sender, first, second = client.create_sender(name), Transaction(client), Transaction(client)
    first.own.send(sender.link, Message("first"))
    second.own.send(sender.link, Message("second"))
    sync(client)
    assert (second.commit(), first.abort(), bodies(client, name)) == ("committed", "aborted", ["second"])


def test_a_message_that_ends_its_link_fails_the_commit(client, name):
    sender, transaction = client.create_sender(name), Transaction(client)
    for body in ("fits", bytes(17 << 20)):
        transaction.own.send(sender.link, Message(body))
    with link_error("amqp:link:message-size-exceeded"):
        client.wait(lambda: False)
    assert (transaction.commit(), bodies(client, name)) == ("amqp:transaction:rollback", [])


def relay_in_transaction(client, *addresses):
    relay, transaction = client.create_sender(None), Transaction(client)
    client.wait(lambda: relay.credit)
    for to in addresses:
        transaction.own.send(relay.link, Message("m", address=to, durable=True))
    sync(client)
    return transaction.commit()


def test_the_relay_makes_a_missing_queue_as_a_link_would(broker, connect):
    assert relay_in_transaction(connect(broker), "new", "new", "other") == "committed"
    client = connect(broker.restart(kill=True))
    assert (bodies(client, "/queues/new"), bodies(client, "/queues/other")) == (["m", "m"], ["m"])


@pytest.mark.parametrize("missing", ["/queues/nowhere", "amq.gen-gone"])
def test_a_queue_that_cannot_be_made_fails_the_commit(client, declare, missing):
    address = declare()
    assert (relay_in_transaction(client, address, missing), bodies(client, address)) == (ROLLBACK, [])


def test_the_relay_makes_no_queue_that_the_user_may_not(make_broker, connect):
    rights = [permission("writer", configure="^$"), permission("maker", write="^$")]
    users = [user(own["user"], PASSWORD) for own in rights]
    broker = make_broker(definitions={"users": users, "permissions": rights})
    for own in users:
        assert relay_in_transaction(connect(broker, user=own["name"]), "new") == ROLLBACK
    assert broker.ctl_json("queue", "list") == []


def test_a_queue_that_went_after_the_attach_fails_the_commit(client, channel, name):
    sender, transaction = client.create_sender(name), Transaction(client)
    client.wait(lambda: sender.credit)
    channel.queue_delete(name)
    transaction.own.send(sender.link, Message("m"))
    with link_error("amqp:resource-deleted"):
        client.wait(lambda: False)
    assert transaction.commit() == ROLLBACK


@pytest.mark.pillarbox_only
def test_a_commit_for_which_the_disk_has_no_room_rolls_back(make_broker, connect):
    broker = make_broker(start=False, config='[limits]\nmin_free_disk = "4MiB"')
    with SmallDisk(broker, 12 * MIB):
        broker.start().ctl("queue", "declare", "q")
        client = connect(broker)
        sender, transaction = client.create_sender("/queues/q"), Transaction(client)
        for _ in range(15):
            transaction.own.send(sender.link, Message(bytes(MIB), durable=True))
        client.wait(lambda: not sender.link.queued)
        assert (transaction.commit(), bodies(client, "/queues/q")) == (ROLLBACK, [])
        assert broker.ctl_json("status")["alarms"] == []

"""docs/protocols/text-protocol.md, case by case. The server's pings are tested in Rust, on a fake clock."""

import re
import socket
import time

import pika
import pytest
from support.definitions import PASSWORD, USER, permission, user
from support.pika_helpers import connect, declare, get, ready
from support.system import wait_until

LIMIT = 512 << 10


@pytest.fixture(scope="module")
def shared(make_shared_broker):
    definitions = {
        "users": [user("reader", PASSWORD)],
        "permissions": [permission("reader", configure="^$", write="^$", read="^test-")],
    }
    return make_shared_broker(tls=True, vhosts=["/", "other"], definitions=definitions)


@pytest.fixture
def producer(shared):
    with shared.text("producer") as client:
        yield client


@pytest.fixture
def consumer(shared):
    with shared.text("consumer") as client:
        yield client


@pytest.fixture
def amqp(shared):
    with connect(shared) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        yield channel


@pytest.fixture
def queue(consumer, name):
    """A queue that gets every key that starts with its name."""
    assert consumer.command(f"CREATE_QUEUE {name}") == "QUEUE_CREATED"
    assert consumer.command(f"CREATE_BINDING {name} {name}*") == "BINDING_CREATED"
    return name


def code(reply):
    error = re.fullmatch(r"ERROR ([A-Z_]+) [^\x00-\x1f]+", reply)
    assert error, reply
    return error[1]


def fill(producer, key, *bodies):
    for body in bodies:
        assert producer.publish(key, body) == "MESSAGE_CREATED 1"


def take(client, count):
    return [client.delivery() for _ in range(count)]


def assert_closed(client):
    with pytest.raises(EOFError):
        client.reply()


def test_a_whole_session_byte_for_byte(broker):
    with broker.text() as client, client.socket.makefile("rb") as raw:
        client.socket.sendall(
            b"create_queue  q\n\r\n\n  Create_Binding q   a.* \r\nmessage  a.b  5 hello\nSUBSCRIBE q\n"
        )
        assert [raw.readline() for _ in range(3)] == [
            b"QUEUE_CREATED\r\n",
            b"BINDING_CREATED\r\n",
            b"MESSAGE_CREATED 1\r\n",
        ]
        assert re.fullmatch(rb"MESSAGE q \d+ a\.b \d+ 5 hello\r\n", raw.readline())


@pytest.mark.parametrize("data", [b"", b" ", b"\r\n", b"\nPING\n", bytes(range(256)), bytes(LIMIT)], ids=len)
def test_data_is_counted_not_escaped(producer, consumer, queue, data):
    fill(producer, queue, data)
    consumer.send(f"SUBSCRIBE {queue}")
    assert consumer.delivery().data == data


def test_empty_data_needs_no_space(producer, queue):
    assert producer.command(f"MESSAGE {queue} 0") == "MESSAGE_CREATED 1"


def test_a_command_may_arrive_a_byte_at_a_time(producer, consumer, queue):
    for byte in f"MESSAGE {queue} 4 a\r\nb\r\n".encode():
        producer.socket.sendall(bytes([byte]))
        time.sleep(0.001)
    assert producer.reply() == "MESSAGE_CREATED 1"
    consumer.send(f"SUBSCRIBE {queue}")
    assert consumer.delivery().data == b"a\r\nb"


def test_a_name_has_1_to_255_bytes_and_no_control_character(consumer, producer):
    assert consumer.command("CREATE_QUEUE " + "é" * 127 + "x") == "QUEUE_CREATED"
    for bad in ("é" * 128, "a\tb", "a\x7fb", "a\x1b[2J", ""):
        assert code(consumer.command(f"CREATE_QUEUE {bad}")) == "BAD_COMMAND"
    assert producer.publish("k" * 255, b"x") == "MESSAGE_CREATED 0"
    assert code(producer.publish("k" * 256, b"x\r\nPING")) == "BAD_COMMAND"
    assert producer.publish("k", b"") == "MESSAGE_CREATED 0"


def test_replies_keep_the_order_of_commands_that_wait_for_the_disk(shared, name):
    script = [
        (f"CREATE_QUEUE {name} DURABLE", "QUEUE_CREATED"),
        (f"MESSAGE {name} 1 a", "MESSAGE_CREATED 0"),
        (f"CREATE_BINDING {name} {name}", "BINDING_CREATED"),
        (f"MESSAGE {name} 1 b", "MESSAGE_CREATED 1"),
        ("PING", "PONG"),
        ("NONSENSE", "ERROR BAD_COMMAND"),
        (f"MESSAGE {name} 1 c", "MESSAGE_CREATED 1"),
        ("MESSAGE nowhere 1 d", "MESSAGE_CREATED 0"),
        (f"DELETE_QUEUE {name}", f"QUEUE_DELETED {name}"),
    ] * 20
    with shared.text() as client:
        client.send("\r\n".join(command for command, _ in script))
        assert [" ".join(client.reply().split()[:2]) for _ in script] == [reply for _, reply in script]


def test_a_client_that_shuts_its_side_gets_every_reply(broker):
    with broker.text(login=False) as client:
        client.send(f"LOGIN {USER} {PASSWORD}\nCREATE_QUEUE q DURABLE\nCREATE_BINDING q *" + "\nMESSAGE k 1 x" * 5000)
        client.socket.shutdown(socket.SHUT_WR)
        expected = ["LOGGED_IN", "QUEUE_CREATED", "BINDING_CREATED", *["MESSAGE_CREATED 1"] * 5000]
        assert [client.reply() for _ in expected] == expected
        assert_closed(client)


def test_the_count_is_of_queues_not_of_patterns(producer, consumer, queue):
    for command in (f"CREATE_BINDING {queue} *{queue}", f"CREATE_QUEUE {queue}2", f"CREATE_BINDING {queue}2 {queue}"):
        assert consumer.command(command).endswith("_CREATED")
    assert producer.publish(queue, b"x") == "MESSAGE_CREATED 2"
    consumer.send(f"SUBSCRIBE {queue}")
    assert (consumer.delivery().data, consumer.pending_deliveries()) == (b"x", [])


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("irc.ruby*", ["irc.ruby", "irc.ruby_lang.chat"], ["irc.rub", "IRC.ruby", "xirc.ruby"]),
        ("a*b*c", ["abc", "a.b.b.c", "a*b*c"], ["acb", "abcd"]),
        ("a.#?[x]", ["a.#?[x]"], ["a.b", "a.#zx"]),
        ("*a" * 100 + "*b", ["a" * 200 + "b"], ["a" * 220]),
    ],
    ids=["prefix", "middle", "literal", "backtracking"],
)
def test_patterns(producer, consumer, name, pattern, matching, others):
    consumer.command(f"CREATE_QUEUE {name} EXCLUSIVE")
    assert consumer.command(f"CREATE_BINDING {name} {name}{pattern}") == "BINDING_CREATED"
    assert [key for key in matching + others if producer.publish(name + key, b"") == "MESSAGE_CREATED 1"] == matching


def test_creating_and_deleting_twice_succeed(producer, consumer, queue):
    assert consumer.command(f"CREATE_QUEUE {queue}") == "QUEUE_CREATED"
    assert consumer.command(f"CREATE_BINDING {queue} {queue}*") == "BINDING_CREATED"
    for _ in range(2):
        assert consumer.command(f"DELETE_BINDING {queue} {queue}*") == "BINDING_DELETED"
    assert producer.publish(queue, b"") == "MESSAGE_CREATED 0"
    consumer.command(f"CREATE_BINDING {queue} {queue}")
    for _ in range(2):
        assert consumer.command(f"DELETE_QUEUE {queue}") == f"QUEUE_DELETED {queue}"
    assert consumer.command(f"DELETE_BINDING {queue} {queue}") == "BINDING_DELETED"
    consumer.command(f"CREATE_QUEUE {queue}")
    assert producer.publish(queue, b"") == "MESSAGE_CREATED 0"


def test_other_settings_conflict(consumer, queue):
    for setting in ("DURABLE", "auto_delete"):
        assert code(consumer.command(f"CREATE_QUEUE {queue} {setting}")) == "CONFLICT"


def test_an_exclusive_queue_is_locked_and_goes_with_its_connection(shared, consumer, name):
    with shared.text("consumer") as owner:
        assert owner.command(f"CREATE_QUEUE {name} EXCLUSIVE") == "QUEUE_CREATED"
        for command in ("SUBSCRIBE {}", "CREATE_QUEUE {} EXCLUSIVE", "DELETE_QUEUE {}", "CREATE_BINDING {} x"):
            assert code(consumer.command(command.format(name))) == "LOCKED"
    wait_until(lambda: code(consumer.command(f"SUBSCRIBE {name}")) == "NOT_FOUND")


def test_an_auto_delete_queue_goes_with_its_last_subscriber(consumer, name):
    consumer.command(f"CREATE_QUEUE {name} AUTO_DELETE")
    consumer.send(f"SUBSCRIBE {name}")
    assert consumer.command(f"UNSUBSCRIBE {name}") == f"UNSUBSCRIBED {name}"
    assert code(consumer.command(f"CREATE_BINDING {name} x")) == "NOT_FOUND"


def test_a_delivery_tells_its_queue_key_and_age(producer, consumer, queue):
    fill(producer, f"{queue}.old", b"x")
    time.sleep(1.1)
    consumer.send(f"SUBSCRIBE {queue}")
    delivery = consumer.delivery()
    assert (delivery.queue, delivery.key) == (queue, f"{queue}.old")
    assert 1 <= delivery.seconds_in_queue < 60


def test_subscribers_take_turns(shared, producer, consumer, queue):
    with shared.text("consumer") as second:
        for client in (consumer, second):
            client.send(f"SUBSCRIBE {queue}")
            assert client.pending_deliveries() == []
        producer.send("\n".join(f"MESSAGE {queue} 1 {number}" for number in range(6)))
        assert sorted(delivery.data for client in (consumer, second) for delivery in take(client, 3)) == [
            b"%d" % number for number in range(6)
        ]


def test_what_is_unacknowledged_goes_back_to_its_place(shared, producer, consumer, queue, amqp):
    fill(producer, queue, b"1", b"2", b"3", b"4", b"5")
    with shared.text("consumer") as first:
        assert first.command("PREFETCH 3") == "PREFETCH_SET"
        first.send(f"SUBSCRIBE {queue}")
        deliveries = take(first, 3)
        assert len({delivery.id for delivery in deliveries}) == 3
        assert first.command(f"UNSUBSCRIBE {queue}") == f"UNSUBSCRIBED {queue}"
        first.send(f"MESSAGE_RECEIVED {deliveries[1].id}")
        assert first.pending_deliveries() == []
    wait_until(lambda: ready(amqp, queue) == 4)
    consumer.send(f"SUBSCRIBE {queue}")
    assert [delivery.data for delivery in take(consumer, 4)] == [b"1", b"3", b"4", b"5"]


def test_prefetch_is_1000_until_it_is_set(producer, consumer, queue, amqp):
    producer.send("\n".join([f"MESSAGE {queue} 0"] * 1010))
    assert {producer.reply() for _ in range(1010)} == {"MESSAGE_CREATED 1"}
    consumer.send(f"SUBSCRIBE {queue}")
    first = take(consumer, 1000)[0]
    assert (consumer.pending_deliveries(), ready(amqp, queue)) == ([], 10)
    consumer.send(f"MESSAGE_RECEIVED {first.id}")
    assert consumer.command("PREFETCH 1004") == "PREFETCH_SET"
    take(consumer, 5)
    assert (consumer.pending_deliveries(), ready(amqp, queue)) == ([], 5)


def test_a_rejected_message_is_put_back_or_dead_lettered(consumer, amqp, name):
    declare(amqp, f"{name}.dead")
    declare(amqp, name, dead_letter_exchange="", dead_letter_routing_key=f"{name}.dead")
    amqp.basic_publish("", name, b"poison")
    consumer.send(f"SUBSCRIBE {name}")
    first = consumer.delivery()
    consumer.send(f"MESSAGE_REJECTED {first.id} requeue")
    second = consumer.delivery()
    assert (second.data, second.id != first.id) == (b"poison", True)
    consumer.send(f"MESSAGE_REJECTED {second.id}")
    assert get(amqp, f"{name}.dead").body == b"poison"
    assert code(consumer.command(f"MESSAGE_RECEIVED {second.id}")) == "NOT_FOUND"


def test_subscribers_hear_when_someone_else_deletes_the_queue(consumer, queue, amqp):
    consumer.send(f"SUBSCRIBE {queue}")
    assert consumer.pending_deliveries() == []
    amqp.queue_delete(queue)
    assert consumer.reply() == f"UNSUBSCRIBED {queue}"


def test_amqp_clients_bind_and_publish_to_the_same_exchange(producer, consumer, queue, amqp):
    amqp.exchange_declare("pillarbox.text", "x-glob", durable=True, passive=True)
    amqp.queue_bind(declare(amqp, f"{queue}.amqp"), "pillarbox.text", f"{queue}.t*")
    assert producer.publish(f"{queue}.text", b"from text") == "MESSAGE_CREATED 2"
    message = get(amqp, f"{queue}.amqp")
    assert (message.method.exchange, message.method.routing_key) == ("pillarbox.text", f"{queue}.text")
    amqp.basic_publish("pillarbox.text", queue, b"from AMQP", pika.BasicProperties(headers={"dropped": 1}))
    consumer.send(f"SUBSCRIBE {queue}")
    assert [message.body, *(delivery.data for delivery in take(consumer, 2))] == [b"from text"] * 2 + [b"from AMQP"]


def test_a_key_from_amqp_stays_one_word(consumer, queue, amqp):
    amqp.exchange_declare(queue, "fanout")
    amqp.queue_bind(queue, queue)
    for key in ("", "a b\r\nPONG\x7f"):
        amqp.basic_publish(queue, key, b"x")
    consumer.send(f"SUBSCRIBE {queue}")
    assert [delivery.key for delivery in take(consumer, 2)] == ["%", "a%20b%0D%0APONG%7F"]


def test_a_full_queue_refuses(producer, amqp, name):
    amqp.queue_bind(declare(amqp, name, max_length=1, overflow="reject-publish"), "pillarbox.text", name)
    fill(producer, name, b"fits")
    assert code(producer.publish(name, b"does not")) == "QUEUE_FULL"
    assert ready(amqp, name) == 1


def test_the_wrong_port_names_the_right_one(shared, producer, consumer, queue):
    refusal = consumer.publish(queue, b"x\r\nPING")
    assert (code(refusal), str(shared.ports["producer"]) in refusal) == ("WRONG_PORT", True)
    for command in ("CREATE_QUEUE {}", "CREATE_BINDING {} x", "SUBSCRIBE {}", "DELETE_BINDING {} x", "DELETE_QUEUE {}"):
        refusal = producer.command(command.format(queue))
        assert (code(refusal), str(shared.ports["consumer"]) in refusal) == ("WRONG_PORT", True)
    assert consumer.command(f"CREATE_QUEUE {queue}") == "QUEUE_CREATED"


@pytest.mark.parametrize(
    "command",
    ["HELLO", "GET q", "SUBSCRIBE", "SUBSCRIBE a b", "CREATE_QUEUE q SHINY", "PREFETCH -1", "MESSAGE_RECEIVED x"],
)
def test_a_bad_command_leaves_the_connection_open(consumer, command):
    assert code(consumer.command(command)) == "BAD_COMMAND"
    consumer.send("PONG")
    assert consumer.command("PING") == "PONG"


def test_data_over_the_limit_is_skipped(producer):
    assert code(producer.publish("key", b"PING\n" * (LIMIT // 2))) == "TOO_LARGE"
    assert producer.publish("key", b"x") == "MESSAGE_CREATED 0"


@pytest.mark.parametrize("line", ["MESSAGE k 2 abc", "MESSAGE k five hello", "PING " + "x" * 100_000], ids=len)
def test_losing_the_place_of_the_next_command_closes(producer, line):
    assert code(producer.command(line)) in ("BAD_COMMAND", "TOO_LARGE")
    assert_closed(producer)


def test_a_nameless_client_may_only_ping(shared):
    with shared.text(login=False) as client:
        for command in ("CREATE_QUEUE q", "MESSAGE k 4 PING", "SUBSCRIBE q", "PREFETCH 1"):
            assert code(client.command(command)) == "ACCESS_REFUSED"
        assert client.command("PING") == "PONG"
        assert client.command(f"LOGIN {USER} {PASSWORD}") == "LOGGED_IN"


@pytest.mark.parametrize("login", [f"{USER} wrong", f"nobody {PASSWORD}", f"reader {PASSWORD} other"])
def test_a_failed_login_closes(shared, login):
    with shared.text(login=False) as client:
        assert code(client.command(f"LOGIN {login}\r\nPING")) == "ACCESS_REFUSED"
        assert_closed(client)
    assert PASSWORD not in shared.log


def test_a_login_picks_the_vhost_and_comes_first(shared, consumer, queue):
    with shared.text(login=False) as client:
        assert client.command(f"LOGIN {USER} {PASSWORD} other") == "LOGGED_IN"
        assert code(client.command(f"SUBSCRIBE {queue}")) == "NOT_FOUND"
    assert consumer.command(f"LOGIN {USER} {PASSWORD} other").startswith("ERROR ")


def test_permissions_apply(shared, producer, queue):
    fill(producer, queue, b"x")
    with shared.text(login=False) as reader:
        reader.command(f"LOGIN reader {PASSWORD}")
        for command in ("CREATE_QUEUE new", f"DELETE_QUEUE {queue}", f"MESSAGE {queue} 0"):
            assert code(reader.command(command)) == "ACCESS_REFUSED"
        reader.send(f"SUBSCRIBE {queue}")
        assert reader.delivery().data == b"x"


def test_a_certificate_outranks_a_login_which_outranks_the_listener(make_broker):
    rights = [permission(name, configure=f"^{name}$") for name in ("admin", "login", "listener")]
    definitions = {"users": [user(right["user"], PASSWORD) for right in rights], "permissions": rights}
    broker = make_broker(tls=True, definitions=definitions, listener_config='text_user = "listener"')

    def acts_as(certificate, login):
        with broker.text(login=False, certificate=certificate) as client:
            if login:
                assert client.command(f"LOGIN login {PASSWORD}") == "LOGGED_IN"
            return [right["user"] for right in rights if client.command(f"CREATE_QUEUE {right['user']}")[0] == "Q"]

    assert acts_as(None, False) == ["listener"]
    assert acts_as(None, True) == ["login"]
    assert acts_as(broker.admin_certificate, False) == ["admin"]
    with broker.text(certificate=broker.admin_certificate) as client:
        assert code(client.command(f"LOGIN login {PASSWORD}")) == "ACCESS_REFUSED"

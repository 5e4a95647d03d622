"""Every operation against every role and every set of permissions, in every protocol.

A protocol is a table of operations, and a function that tries them and says how each ended.
"""

import base64
import contextlib
import http.client
import itertools
from collections.abc import Callable
from typing import NamedTuple

import pytest
from amqp10 import proton_client
from support.amqp import RawConnection
from support.broker import ROLES
from support.definitions import PASSWORD, hashed_user, permission
from support.system import HOST

RIGHTS = ("configure", "write", "read")
# A user is named by the first letters of its rights.
USERS = {
    "u-" + "".join(r[0] for r in rights): set(rights) for n in range(4) for rights in itertools.combinations(RIGHTS, n)
}
DONE, WRONG_PORT, REFUSED = "done", "wrong port", "refused"


class Operation(NamedTuple):
    # The role that it needs. "declare" is any role, unless a producer's listener has `declare = false`.
    role: str | None
    rights: str
    act: Callable | tuple


def method(name, **fields):
    return lambda client: client.send(1, name, **fields)


def publish(**fields):
    return lambda client: client.publish(1, b"x", **fields)


def line(text):
    return lambda client: client.send(text)


BINDING, LINK = {"queue": "q", "exchange": "amq.direct"}, {"source": "amq.direct", "destination": "amq.fanout"}
DEAD_LETTERS, ALTERNATE = {"x-dead-letter-exchange": "amq.fanout"}, {"alternate-exchange": "amq.fanout"}
COPY, BATCH = proton_client.proton.reactor.Copy(), '[{"queue": "sink", "body": "x"}]'
AMQP_091 = {
    "publish": Operation("producer", "write", publish(exchange="amq.topic")),
    "publish by default": Operation("producer", "write", publish(key="nowhere")),
    "declare a queue": Operation("declare", "configure", method("queue.declare", queue="made")),
    "declare an unnamed queue": Operation("declare", "configure", method("queue.declare", exclusive=True)),
    "declare dead letters": Operation(
        "declare", "configure read write", method("queue.declare", queue="dead", arguments=DEAD_LETTERS)
    ),
    "declare an exchange": Operation("declare", "configure", method("exchange.declare", exchange="x", type="topic")),
    "declare an alternate": Operation(
        "declare", "configure read write", method("exchange.declare", exchange="a", type="topic", arguments=ALTERNATE)
    ),
    "find a queue": Operation(None, "", method("queue.declare", queue="q", passive=True)),
    "find an exchange": Operation(None, "", method("exchange.declare", exchange="amq.topic", passive=True)),
    "bind a queue": Operation("declare", "write read", method("queue.bind", **BINDING)),
    "bind an exchange": Operation("declare", "write read", method("exchange.bind", **LINK)),
    "unbind a queue": Operation("consumer", "write read", method("queue.unbind", **BINDING)),
    "unbind an exchange": Operation("consumer", "write read", method("exchange.unbind", **LINK)),
    "consume": Operation("consumer", "read", method("basic.consume", queue="q")),
    "get": Operation("consumer", "read", method("basic.get", queue="q")),
    "purge": Operation("consumer", "read", method("queue.purge", queue="q")),
    "delete a queue": Operation("consumer", "configure", method("queue.delete", queue="made")),
    "delete an exchange": Operation("consumer", "configure", method("exchange.delete", exchange="x")),
    "start a transaction": Operation(None, "", method("tx.select")),
}
TEXT = {
    "publish": Operation("producer", "write", line("MESSAGE nowhere 1 x")),
    "declare a queue": Operation("consumer", "configure", line("CREATE_QUEUE made")),
    "bind a queue": Operation("consumer", "write read", line("CREATE_BINDING q k")),
    "unbind a queue": Operation("consumer", "write read", line("DELETE_BINDING q k")),
    "consume": Operation("consumer", "read", line("SUBSCRIBE q")),
    "delete a queue": Operation("consumer", "configure", line("DELETE_QUEUE made")),
    "set the prefetch": Operation(None, "", line("PREFETCH 1")),
}
AMQP_10 = {
    "publish": Operation("producer", "write", lambda own: proton_client.send(own, "/exchanges/amq.topic/sink", "x")),
    "publish to a queue": Operation("producer", "write", lambda own: proton_client.send(own, "/queues/sink", "x")),
    "consume": Operation("consumer", "read", lambda own: own.create_receiver("/queues/q")),
    "browse": Operation("consumer", "read", lambda own: own.create_receiver("/queues/q", name="copy", options=COPY)),
    "subscribe": Operation(
        "consumer", "configure write read", lambda own: own.create_receiver("/exchanges/amq.topic/other")
    ),
    "get a temporary queue": Operation(
        "consumer", "configure read", lambda own: own.create_receiver(None, dynamic=True)
    ),
}
HTTP = {
    "publish": Operation("producer", "write", ("POST", "/exchanges/amq.topic/k", "x")),
    "publish to a queue": Operation("producer", "write", ("POST", "/queues/sink", "x")),
    "publish a batch": Operation("producer", "write", ("POST", "/batch", BATCH)),
    "get": Operation("consumer", "read", ("POST", "/queues/q/fetch", "")),
    "consume": Operation("consumer", "read", ("GET", "/queues/q/events", None)),
}


def try_amqp_091(broker, role, name, act):
    with RawConnection(broker, role).open(response=f"\0{name}\0{PASSWORD}") as client:
        act(client)
        client.send(1, "channel.flow", active=True)
        while (reply := client.read()).name not in ("channel.flow-ok", "channel.close"):
            pass
    if reply.name == "channel.flow-ok":
        return DONE
    assert reply["code"] == 403, reply
    return WRONG_PORT if "use the" in reply["text"] else REFUSED


def try_text(broker, role, name, act):
    with broker.text(role, login=False) as client:
        assert client.command(f"LOGIN {name} {PASSWORD}") == "LOGGED_IN"
        act(client)
        words = client.command("PING").split()
    return {"WRONG_PORT": WRONG_PORT, "ACCESS_REFUSED": REFUSED}[words[1]] if words[0] == "ERROR" else DONE


def try_amqp_10(broker, role, name, acts):
    """A refusal ends only its link, so one connection serves for all."""
    with contextlib.closing(proton_client.connect(broker, role, user=name)) as connection:
        for act in acts:
            try:
                act(connection)
                yield DONE
            except proton_client.proton.utils.LinkDetached as refusal:
                assert refusal.condition == "amqp:unauthorized-access", refusal
                yield WRONG_PORT if "use the" in str(refusal) else REFUSED


def http_reply(broker, role, request, headers):
    with contextlib.closing(http.client.HTTPConnection(HOST, broker.ports[role], timeout=15)) as connection:
        connection.request(*request, headers=headers)
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode() if reply.status >= 300 else ""


def try_http(broker, role, name, request):
    login = {"Authorization": "Basic " + base64.b64encode(f"{name}:{PASSWORD}".encode()).decode()}
    status, text = http_reply(broker, role, request, login)
    assert status < 300 or status == 403, text
    return DONE if status < 300 else WRONG_PORT if "use the" in text else REFUSED


def one_by_one(attempt):
    return lambda broker, role, name, acts: (attempt(broker, role, name, act) for act in acts)


PROTOCOLS = {
    "amqp091": (AMQP_091, one_by_one(try_amqp_091)),
    "amqp10": (AMQP_10, try_amqp_10),
    "http": (HTTP, one_by_one(try_http)),
    "text": (TEXT, one_by_one(try_text)),
}


@pytest.fixture(scope="module")
def ports(make_shared_broker):
    """A broker and a role for each kind of listener."""
    definitions = {
        "users": [hashed_user("sha256") | {"name": name} for name in USERS],
        "permissions": [
            permission(name, **{right: ".*" if right in rights else "^other$" for right in RIGHTS})
            for name, rights in USERS.items()
        ],
        "bindings": [
            {
                "vhost": "/",
                "source": "amq.topic",
                "destination": "sink",
                "destination_type": "queue",
                "routing_key": "sink",
            }
        ],
        "queues": [{"name": name, "vhost": "/", "durable": True, "auto_delete": False} for name in ("q", "sink")],
    }
    usual, strict = (make_shared_broker(definitions=definitions, start=False) for _ in range(2))
    strict.config_file.write_text(strict.config_file.read_text().replace('"producer"', '"producer"\ndeclare = false'))
    usual.start()
    strict.start()
    return {role: (usual, role) for role in ROLES} | {"publish only": (strict, "producer")}


def expected(operation, port, rights):
    allowed_on = {
        None: (*ROLES, "publish only"),
        "declare": ROLES,
        "producer": ("producer", "both", "publish only"),
        "consumer": ("consumer", "both"),
    }
    if port not in allowed_on[operation.role]:
        return WRONG_PORT
    return DONE if set(operation.rights.split()) <= rights else REFUSED


@pytest.mark.parametrize("port", [*ROLES, "publish only"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_operation_needs_its_role_and_its_rights(ports, protocol, port):
    table, attempt = PROTOCOLS[protocol]
    for user, rights in USERS.items():
        outcomes = attempt(*ports[port], user, [operation.act for operation in table.values()])
        wanted = {name: expected(operation, port, rights) for name, operation in table.items()}
        assert dict(zip(table, outcomes, strict=True)) == wanted, user


@pytest.mark.parametrize("name", TEXT)
def test_text_does_nothing_before_a_login(ports, name):
    with ports["both"][0].text(login=False) as client:
        TEXT[name].act(client)
        assert client.reply().startswith("ERROR ACCESS_REFUSED")


@pytest.mark.parametrize("name", AMQP_091)
def test_amqp_091_does_nothing_before_a_login(ports, name):
    with RawConnection(ports["both"][0]) as client:
        client.greet()
        AMQP_091[name].act(client)
        assert client.expect("connection.close")["code"] == 504


@pytest.mark.parametrize("name", HTTP)
def test_http_does_nothing_before_a_login(ports, name):
    assert http_reply(*ports["both"], HTTP[name].act, {})[0] == 401

"""Whatever RabbitMQ accepts from a client or a script, we accept."""

import itertools
import socket

import pika
import pytest
from amqp10 import proton_client
from amqp10.proton_client import proton
from pika.exceptions import ChannelClosedByBroker
from support.definitions import PASSWORD, USER
from support.http_api import basic
from support.pika_helpers import channel_error, connect, declare, drain, publish
from support.system import HOST, wait_until

pytestmark = pytest.mark.timeout(400)

# Every argument in RabbitMQ's documentation of queues, with two values each.
ARGUMENTS = {
    "x-consumer-timeout": (0, 10**12),
    "x-dead-letter-exchange": ("", "x"),
    "x-dead-letter-strategy": ("at-most-once", "at-least-once"),
    "x-delivery-limit": (-1, 0),
    "x-expires": (60_000, 10**11),
    "x-ha-policy": ("all", "nodes"),
    "x-max-in-memory-bytes": (0, 1),
    "x-max-in-memory-length": (0, 1),
    "x-max-length": (0, 2**62),
    "x-max-length-bytes": (0, 2**62),
    "x-max-priority": (0, 255),
    "x-message-ttl": (0, 10**11),
    "x-overflow": ("drop-head", "reject-publish-dlx"),
    "x-queue-leader-locator": ("balanced", "client-local"),
    "x-queue-master-locator": ("min-masters", "random"),
    "x-queue-mode": ("lazy", "default"),
    "x-queue-version": (1, 2),
    "x-quorum-initial-group-size": (1, 5),
    "x-quorum-target-group-size": (1, 5),
    "x-single-active-consumer": (True, False),
}
PATTERNS = {
    r"^[\w-.]+$": ["a-b.c", "a,b"],
    r"^[\d-_]+$": ["1-_", "a"],
    r"^\Qa.b\E$": ["a.b", "axb"],
    r"^[]a[]+$": ["[a]", "b"],
    r"^[a&&b]$": ["&", "c"],
    r"^{team}\.\<.*\>$": ["{team}.<a>", "team.a"],
    r"^a\hb$": ["a b", "a1b"],
    r"(?i)^(?!amq)(?P<n>[[:alpha:]])\k{n}++\z": ["aA", "ab"],
    r"^(?#remark)(?:a|b){2}\/\_$": ["ab/_", "a/_"],
    r"\Aa\.(?<!b\.).*?\Z": ["a.b", "b.a.b"],
}


def accepted_declarations(server, name):
    """For each argument and type of queue: whether a declaration is taken, and then one with the other value."""
    taken = set()
    with connect(server) as connection:
        for kind, (key, values) in itertools.product(("classic", "quorum"), ARGUMENTS.items()):
            for order in (values, values[::-1]):
                try:
                    for count, value in enumerate(order, 1):
                        with connection.channel() as channel:
                            channel.queue_declare(name, durable=True, arguments={"x-queue-type": kind, key: value})
                        taken.add((kind, key, order[:count]))
                except pika.exceptions.ChannelClosedByBroker:
                    pass
                with connection.channel() as channel:
                    channel.queue_delete(name)
    return taken


def test_we_take_every_declaration_that_rabbitmq_takes(ours, theirs, name):
    assert accepted_declarations(theirs.server, name) - accepted_declarations(ours.server, name) == set()


def test_a_pattern_means_the_same(site, vhost):
    for pattern, (matching, other) in PATTERNS.items():
        site.api.do("PUT", f"policies/{vhost}/p", {"pattern": pattern, "definition": {"max-length": 1}})
        rights = {"configure": pattern, "write": "", "read": ""}
        site.api.do("PUT", f"permissions/{vhost}/management", rights)
        with connect(site.server, vhost=vhost, user="management") as connection:
            connection.channel().queue_declare(matching, exclusive=True)
            with channel_error(403):
                connection.channel().queue_declare(other, exclusive=True)


def test_a_consumer_has_its_own_timeout(ours):
    with connect(ours.server) as connection:
        channel = connection.channel()
        publish(channel, declare(channel, "jobs"), "slow")
        channel.basic_consume("jobs", lambda *_: None, arguments={"x-consumer-timeout": 1500})
        assert wait_until(lambda: ours.api.get("consumers"))[0]["consumer_timeout"] == 1500
        with pytest.raises(ChannelClosedByBroker, match="timed out"):
            wait_until(lambda: connection.process_data_events(0.1))
        assert drain(connection.channel(), "jobs") == ["slow"]


def test_the_addresses_of_rabbitmq_3(site, name):
    with connect(site.server) as connection:
        channel, client = connection.channel(), proton_client.connect(site.server)
        channel.queue_declare(name, durable=True)
        for exchange in ("amq.direct", "amq.topic"):
            channel.queue_bind(name, exchange, f"a/{name}")
        targets = {
            f"/amq/queue/{name}": None,
            f"/exchange/amq.direct/a%2F{name}": None,
            f"/topic/a%2F{name}": None,
            "/exchange/amq.direct": f"a/{name}",
            "/queue": name,
        }
        for address, subject in targets.items():
            proton_client.send(client, address, address, subject=subject)
        receiver = client.create_receiver(f"/amq/queue/{name}")
        assert [receiver.receive().body for _ in targets] == list(targets)

        for source in (f"/topic/{name}.#", f"/exchange/amq.direct/{name}", f"/queue/{name}-new"):
            receiver = client.create_receiver(source)
            proton_client.send(client, source.replace("#", "new"), source)
            assert receiver.receive().body == source
        with pytest.raises(proton.ProtonException, match="not-found"):
            client.create_sender(f"/amq/queue/{name}-missing")
        client.close()


def ask_by_whole_url(port, request):
    with socket.create_connection((HOST, port), timeout=15) as client:
        method, path = request.split()
        head = f"{method} http://{HOST}:{port}{path} HTTP/1.1\r\nHost: {HOST}:{port}\r\nConnection: close\r\n"
        client.sendall(f"{head}Authorization: {basic(USER, PASSWORD)}\r\nContent-Length: 0\r\n\r\n".encode())
        return int(client.makefile("rb").readline().split()[1])


def test_a_request_in_the_absolute_form(site):
    assert [ask_by_whole_url(site.api.port, f"GET {path}") for path in ("/", "/api/whoami")] == [200, 200]


def test_the_client_ports_take_the_absolute_form_too(ours):
    ours.api.do("PUT", "queues/%2F/jobs", {})
    requests = ("GET /openapi.json", "POST /queues/jobs", "GET /")
    assert [ask_by_whole_url(ours.server.ports["both"], request) // 100 for request in requests] == [2, 2, 4]
    assert ours.api.payloads("jobs") == [""]

"""Shovels and federation with the real RabbitMQ, and the migration that docs/operate/links.md describes."""

import json
import subprocess
from decimal import Decimal

import pika
import pytest
from links.sites import federate, links, open_channel, set_link, subscribe, wait_for
from support.definitions import USER
from support.pika_helpers import Consumer, connect, drain, get, publish, ready
from support.rabbitmq import PREFIX, RabbitMQ
from support.system import wait_until

pytestmark = pytest.mark.timeout(500)

HERE = "amqp://"
PROPERTIES = pika.BasicProperties(
    content_type="text/plain",
    content_encoding="identity",
    headers={"z": 1, "a": [True, None, b"\xff", 1 << 40], "nested": {"price": Decimal("1.25")}},
    delivery_mode=2,
    priority=3,
    correlation_id="c",
    reply_to="r",
    expiration="600000",
    message_id="m",
    timestamp=1700000000,
    type="t",
    user_id=USER,
    app_id="a",
)


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    server = RabbitMQ(tmp_path_factory.mktemp("rabbitmq"), vhosts=("/", "shop")).start(timeout=400)
    yield server
    server.kill()


def rabbitmqctl(server, *arguments):
    command = [PREFIX / "lib/rabbitmq/sbin/rabbitmqctl", *arguments]
    subprocess.run(command, env=server.env, check=True, stdin=subprocess.DEVNULL)


def test_migrating_definitions_and_a_backlog(peer, make_broker, tmp_path):
    old = connect(peer, vhost="shop").channel()
    old.confirm_delivery()
    old.exchange_declare("orders", "topic", durable=True)
    old.queue_declare("billing", durable=True, arguments={"x-queue-type": "quorum"})
    old.queue_bind("billing", "orders", "#")
    backlog = [str(number) for number in range(200)]
    publish(old, "new", *backlog, exchange="orders", delivery_mode=2)
    wait_until(lambda: ready(old, "billing") == 200, "the backlog")

    exported = tmp_path / "definitions.json"
    rabbitmqctl(peer, "export_definitions", exported)
    broker = make_broker()
    broker.ctl("--yes", "definitions", "import", exported)
    shovel = "billing -p shop src-uri=- src-queue=billing dest-uri=amqp:///shop dest-queue=billing"
    broker.ctl("link", "shovel", *shovel.split(), "src-delete-after=queue-length", stdin=peer.url(vhost="shop"))
    wait_until(lambda: not broker.ctl_json("link", "settings"), "the shovel to finish")

    new = connect(broker, vhost="shop").channel()
    publish(new, "new", "after the move", exchange="orders")
    assert drain(new, "billing") == [*backlog, "after the move"]
    old.connection.close()
    assert ready(connect(peer, vhost="shop").channel(), "billing") == 0


def test_there_and_back_over_tls_changes_nothing(peer, make_broker):
    broker = make_broker()
    certificate, key = peer.authority.issue(USER)
    for source in (peer.ca, certificate, key):
        (broker.directory / source.name).write_bytes(source.read_bytes())
    files = "&".join(
        f"{option}={broker.directory / source.name}"
        for option, source in {"cacertfile": peer.ca, "certfile": certificate, "keyfile": key}.items()
    )
    uri = f"amqps://localhost:{peer.tls_port}?{files}&auth_mechanism=external&compression=lz4"
    set_link(broker, "shovel", "there", src_uri=HERE, src_queue="out", dest_uri=uri, dest_queue="middle")
    set_link(broker, "shovel", "back", src_uri=uri, src_queue="middle", dest_uri=HERE, dest_queue="in")
    wait_for(broker, "back", state="running")
    assert not wait_for(broker, "there", state="running")["destination"]["compressed"]
    assert "does not compress" in broker.log

    channel = open_channel(broker)
    bodies = [b"", bytes(range(256)) * 4000, *(b"%d" % number for number in range(300))]
    for body in bodies:
        channel.basic_publish("", "out", body, PROPERTIES)
    wait_for(broker, "back", forwarded=len(bodies))
    arrived = [get(channel, "in", True) for _ in bodies]
    assert [message.body for message in arrived] == bodies
    assert all(message.properties == PROPERTIES for message in arrived)
    wait_for(broker, "there", forwarded=len(bodies), failures=0)
    assert PROPERTIES.user_id not in json.dumps(links(broker))


def test_rabbitmq_can_be_the_upstream_of_an_exchange_and_a_queue(peer, make_broker):
    definitions = federate("(amq.topic|work)", "all")
    definitions["policies"][0]["definition"] = {"federation-upstream-set": "old"}
    definitions["parameters"] = [
        {"vhost": "/", "component": "federation-upstream", "name": "rabbit", "value": {"uri": peer.url()}},
        {"vhost": "/", "component": "federation-upstream-set", "name": "old", "value": [{"upstream": "rabbit"}]},
    ]
    broker = make_broker(definitions=definitions)
    here, there = open_channel(broker), open_channel(peer)
    subscribe(here, "prices", "amq.topic", "price.*")
    wait_for(broker, "rabbit", bindings=1)
    broker.restart()
    wait_for(broker, "rabbit", state="running", bindings=1)
    here = open_channel(broker)
    for key in ("news.x", "price.x"):
        publish(there, key, key, exchange="amq.topic")
    assert wait_for(broker, "rabbit", forwarded=1) and drain(here, "prices") == ["price.x"]

    jobs = [str(number) for number in range(20)]
    for channel in (there, here):
        channel.queue_declare("work", durable=True)
    publish(there, "work", *jobs)
    assert Consumer(here, "work", auto_ack=True).wait(20) == jobs

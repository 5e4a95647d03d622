import json

import pytest
from links.sites import links, open_channel, queue_names, set_link, subscribe, through, wait_for
from monitoring.agent import Agent
from support.definitions import PASSWORD
from support.pika_helpers import Consumer, drain, get, publish, ready
from support.system import wait_until

HERE = "amqp://"
BODIES = [str(number) for number in range(30)]


def test_an_edge_keeps_accepting_while_its_link_is_down_and_says_so(make_broker, make_proxy, tmp_path):
    edge, core = make_broker(), make_broker()
    proxy = make_proxy(core, "producer")
    proxy.cut()
    uri = through(proxy, core, "producer")
    set_link(edge, "shovel", "up", src_uri=HERE, src_exchange="amq.topic", src_exchange_key="a.#", dest_uri=uri)
    wait_for(edge, "up", state="down")
    subscribe(open_channel(core), "all", "amq.topic", "#")
    publish(open_channel(edge), "a.b", *BODIES, exchange="amq.topic", delivery_mode=2)
    edge.restart(kill=True)
    wait_for(edge, "up", state="down")

    doctor = edge.ctl("--json", "doctor", "--watch", "0.2", check=False)
    assert doctor.returncode == 1 and "link_down" in [finding["check"] for finding in json.loads(doctor.stdout)]
    edge.ctl("link", "restart", "up")
    proxy.mend()
    wait_for(edge, "up", state="running", forwarded=30)
    assert drain(open_channel(core), "all") == BODIES

    agent = Agent(tmp_path / "agent", edge).start()
    try:
        metrics, stats = agent.fetch("/metrics").text, agent.fetch("/stats").text
        [row] = agent.manager.table("pbxLinkTable")
    finally:
        agent.kill()
    assert 'pillarbox_link_messages_forwarded_total{vhost="/",link="up",kind="shovel",federated=""} 30\n' in metrics
    assert '"forwarded":30' in stats.replace(" ", "")
    assert (row["Name"], row["State"], row["Forwarded"]) == ("up", "running", 30)
    shown = [edge.ctl(*form, "link", verb).stdout for verb in ("list", "settings") for form in ([], ["--json"])]
    assert PASSWORD not in "".join([*shown, metrics, stats, doctor.stdout, edge.log, str(row)])

    edge.ctl("--yes", "link", "delete", "up")
    wait_until(lambda: not queue_names(edge) and not links(edge), "the shovel and its queue to go")


def test_tls_with_a_client_certificate_and_compression(make_broker, make_proxy):
    far, near = make_broker(tls=True), make_broker()
    proxy = make_proxy(far)
    for name, source in {
        "ca.pem": far.ca,
        "own.pem": far.admin_certificate[0],
        "own.key": far.admin_certificate[1],
    }.items():
        (near.directory / name).write_bytes(source.read_bytes())
    server = f"amqps://127.0.0.1:{proxy.port}"
    shovel = {"src_queue": "in", "dest_uri": HERE, "dest_queue": "out"}
    set_link(near, "shovel", "s", src_uri=server, **shovel)
    assert "UnknownIssuer" in wait_for(near, "s", state="down")["problem"]

    files = f"cacertfile={near.directory}/ca.pem&certfile={near.directory}/own.pem&keyfile={near.directory}/own.key"
    uri = f"{server}?{files}&auth_mechanism=external&compression=lz4"
    set_link(near, "shovel", "s", src_uri=uri, **shovel)
    assert wait_for(near, "s", state="running")["source"]["compressed"]
    bodies = [f"{number} " * 100_000 for number in range(5)]
    publish(open_channel(far), "in", *bodies)
    wait_for(near, "s", forwarded=5)
    assert proxy.returned < 100_000

    set_link(near, "shovel", "back", src_uri=HERE, src_queue="out", dest_uri=uri, dest_queue="back")
    wait_for(near, "back", forwarded=5)
    assert drain(open_channel(far), "back") == bodies


def test_a_silent_server_is_noticed_and_the_next_uri_is_tried(make_broker, make_proxy):
    far, near = make_broker(), make_broker()
    first, second = make_proxy(far), make_proxy(far)
    uris = " ".join(through(proxy, far) + "?heartbeat=1&connection_timeout=3000" for proxy in (first, second))
    set_link(near, "shovel", "s", src_uri=uris, src_queue="in", dest_uri=HERE, dest_queue="out")
    wait_for(near, "s", state="running")
    first.flowing.clear()
    publish(open_channel(far), "in", "hello")
    assert str(second.port) in wait_for(near, "s", forwarded=1)["source"]["uri"]
    assert "has sent nothing" in near.log


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_full_or_deleted_destination_loses_nothing(make_broker, is_remote):
    broker = make_broker()
    channel = open_channel(broker)
    channel.queue_declare("in", durable=True, arguments={"x-delivery-limit": 0})
    channel.queue_declare("out", durable=True, arguments={"x-max-length": 5, "x-overflow": "reject-publish"})
    publish(channel, "in", *BODIES)
    uri = broker.url() if is_remote else HERE
    set_link(broker, "shovel", "s", src_uri=HERE, src_queue="in", dest_uri=uri, dest_queue="out")
    assert "full" in wait_for(broker, "s", state="blocked", forwarded=5)["problem"]
    assert sorted(Consumer(channel, "out", auto_ack=True).wait(30), key=int) == BODIES
    wait_for(broker, "s", state="running", forwarded=30)

    channel.queue_delete("out")
    publish(channel, "in", "after")
    wait_for(broker, "s", forwarded=31, failures=1)
    assert drain(channel, "out") == ["after"]


def test_a_shovel_can_stop_after_a_count_and_mark_what_it_moves(make_broker):
    broker = make_broker()
    channel = open_channel(broker)
    channel.queue_declare("in")
    publish(channel, "in", *BODIES)
    marks = {"dest_add_forward_headers": "true", "dest_publish_properties": '{"app_id": "moved"}'}
    set_link(
        broker,
        "shovel",
        "s",
        src_uri=broker.url(),
        src_queue="in",
        src_delete_after=10,
        dest_uri=HERE,
        dest_queue="out",
        **marks,
    )
    wait_until(lambda: not broker.ctl_json("link", "settings"), "the shovel to finish")
    properties = get(channel, "out", True).properties
    assert properties.app_id == "moved" and properties.headers["x-shovelled"][0]["shovel-name"] == "s"
    assert PASSWORD not in str(properties.headers)
    wait_until(lambda: ready(channel, "in") == 20, "the rest to be back")
    assert (drain(channel, "out"), drain(channel, "in")) == (BODIES[1:10], BODIES[10:])


def test_a_shovel_routes_by_the_keys_in_cc_too(broker):
    channel = open_channel(broker)
    subscribe(channel, "in", "amq.direct", "second")
    subscribe(channel, "out", "amq.topic", "second")
    publish(channel, "first", "copied", exchange="amq.direct", headers={"CC": ["second"]})
    set_link(broker, "shovel", "s", src_uri=HERE, src_queue="in", dest_uri=HERE, dest_exchange="amq.topic")
    wait_for(broker, "s", forwarded=1)
    assert drain(channel, "out") == ["copied"]


def test_mistakes_are_named_and_show_no_password(make_broker):
    broker = make_broker()
    for words, stdin, expected in [
        ("upstream u uri=amqp://me:hunter2@localhost", "", "standard input"),
        ("upstream u uri=-", "amqp://me:hunter2/x@localhost", "%2F"),
        ("upstream u uri=-", "amqps://me:hunter2@localhost?verify=never", "verify_peer"),
        ("upstream u uri=amqp:// max-hop=2", "", "did you mean 'max-hops'"),
        ("upstream u uri=amqp:// max-hops=many", "", "max-hops"),
        ("shovel s src-uri=amqp:// dest-uri=amqp://", "", "'src-queue' or 'src-exchange'"),
        ("shovel s src-protocol=amqp10", "", "amqp091"),
        ("restart nothing", "", "no link 'nothing'"),
    ]:
        result = broker.ctl("link", *words.split(), stdin=stdin, check=False)
        assert result.returncode != 0 and expected in result.stderr and "hunter2" not in result.stderr, result.stderr
    set_link(broker, "shovel", "s", src_uri=broker.url(password="hunter2"), src_queue="in", dest_uri=HERE)
    assert "403" in wait_for(broker, "s", state="down")["problem"]
    assert "hunter2" not in broker.log

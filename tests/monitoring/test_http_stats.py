"""Health checks, /stats and /metrics."""

import socket
import ssl
import subprocess

import pytest
from monitoring.traffic import HOSTILE, channel, fill, make_certificate
from support.definitions import PASSWORD, permission, user
from support.system import HOST, wait_until

PEOPLE = {
    "users": [
        user("watcher", PASSWORD, ["monitoring"]),
        user("team", PASSWORD, ["management"]),
        user("plain", PASSWORD),
    ],
    "permissions": [permission("team", "team"), permission("plain")],
}


def samples(agent, path="/metrics"):
    """The samples, by name and labels, once promtool has found no fault with them."""
    reply = agent.fetch(path)
    assert reply.status == 200 and reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    verdict = subprocess.run(["promtool", "check", "metrics"], input=reply.text, capture_output=True, text=True)
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    lines = [line.rsplit(" ", 1) for line in reply.text.split("\n") if line and not line.startswith("#")]
    assert len(dict(lines)) == len(lines), "a series appears twice"
    return {series: float(value) for series, value in lines}


def test_snmp_http_and_pillarctl_agree(tls_broker, make_agent):
    with channel(tls_broker) as amqp:
        fill(amqp, "orders", 42)
        fill(amqp, "short", 5, **{"x-max-length": 2})
        for _ in range(5):
            amqp.basic_ack(amqp.basic_get("orders")[0].delivery_tag)
    agent = make_agent(tls_broker)
    stats, metrics = agent.fetch("/stats").json, samples(agent)

    def ready(queues):
        return next(queue["ready"] for queue in queues if queue["name"] == "orders")

    orders = '{vhost="/",queue="orders"}'
    assert ready(stats["queues"]) == ready(tls_broker.ctl_json("queue", "list")) == 37
    assert metrics["rabbitmq_queue_messages_ready" + orders] == agent.manager.queues()["orders"]["Ready"] == 37
    assert stats["broker"]["totals"]["ready"] == samples(agent, "/metrics/totals")["rabbitmq_queue_messages"] == 39

    assert metrics["rabbitmq_global_messages_received_total"] == 47
    assert metrics["rabbitmq_global_messages_acknowledged_total"] == 5
    assert metrics['pillarbox_messages_discarded_total{reason="max_length"}'] == 3
    assert metrics['pillarbox_queue_messages_discarded_total{vhost="/",queue="short",reason="max_length"}'] == 3
    assert metrics["pillarbox_store_sync_duration_seconds_count"] > 0
    assert metrics['pillarbox_time_in_queue_seconds_bucket{le="+Inf"}'] > 0
    age = "pillarbox_queue_oldest_message_age_seconds" + orders
    wait_until(lambda: samples(agent)[age] > metrics[age], "the oldest message to age")


def test_a_hostile_name_stays_text(broker, make_agent):
    with channel(broker) as amqp:
        fill(amqp, HOSTILE, 1)
    agent = make_agent(broker)
    stats, metrics = agent.fetch("/stats"), samples(agent)
    assert [queue["name"] for queue in stats.json["queues"]] == [HOSTILE]
    assert (stats.headers["content-type"], stats.headers["x-content-type-options"]) == ("application/json", "nosniff")
    label = r"a\"b\\c\nevil_metric 1\\u{d}\\u{1b}[2J\\u{9}é<script>"
    assert metrics[f'rabbitmq_queue_messages{{vhost="/",queue="{label}"}}'] == 1

    assert agent.fetch("/stats", (HOSTILE, "wrong")).status == 401
    assert r"evil_metric 1\r\u{1b}" in agent.log and "\x1b" not in agent.log


def test_tags_decide_who_sees_what(make_broker, make_agent):
    broker = make_broker(definitions=PEOPLE, vhosts=["/", "team"])
    for vhost in ("/", "team"):
        with channel(broker, vhost=vhost) as amqp:
            fill(amqp, "jobs", 0)
    agent = make_agent(broker)
    for login, expected in {
        None: [401, 401],
        ("watcher", "wrong"): [401, 401],
        ("nobody", PASSWORD): [401, 401],
        ("plain", PASSWORD): [403, 403],
        ("team", PASSWORD): [200, 403],
        ("watcher", PASSWORD): [200, 200],
    }.items():
        assert [agent.fetch(path, login).status for path in ("/stats", "/metrics")] == expected, login
    assert agent.fetch("/stats", None).headers["www-authenticate"].startswith("Basic ")

    own = agent.fetch("/stats", ("team", PASSWORD)).json
    assert {row["vhost"] for row in own["queues"] + own["exchanges"]} == {"team"}
    assert [vhost["name"] for vhost in own["vhosts"]] == ["team"] and "broker" not in own
    assert len(agent.fetch("/stats", ("watcher", PASSWORD)).json["queues"]) == 2


def test_guessing_passwords_is_cut_short(broker, make_agent):
    agent = make_agent(broker)
    assert [agent.fetch("/stats", ("app", f"guess {n}")).status for n in range(22)] == [401] * 20 + [429] * 2
    assert agent.fetch("/healthz", None).status == 200


def test_https_says_that_the_broker_is_down(tls_broker, make_agent):
    agent = make_agent(tls_broker)

    def health():
        replies = [agent.fetch(path, None) for path in ("/healthz", "/readyz")]
        return [(reply.status, reply.json["status"]) for reply in replies]

    assert health() == [(200, "ok")] * 2
    assert samples(agent)["pillarbox_up"] == 1
    tls_broker.kill()
    wait_until(lambda: health() == [(503, "down")] * 2)
    assert samples(agent) == {"pillarbox_up": 0}
    stats = agent.fetch("/stats")
    assert (stats.status, stats.json["error"]) == (503, "broker_down")

    # With the certificate that it saved.
    agent.restart()
    assert health() == [(503, "down")] * 2
    assert {agent.fetch("/metrics").status for _ in range(25)} == {503}
    tls_broker.start()
    wait_until(lambda: health() == [(200, "ok")] * 2)
    assert samples(agent)["pillarbox_up"] == 1


def test_its_own_certificate_is_served_and_renewed(make_agent, tmp_path):
    def bundle(name):
        """The key and the certificate as Windows would save them, joined into one file."""
        certificate, key = make_certificate(tmp_path, name)
        text = "\ufeff" + key.read_text() + "\n\ufeff" + certificate.read_text()
        (tmp_path / "bundle.pem").write_text(text, newline="\r\n")
        return ssl.create_default_context(cafile=certificate)

    def trusted(context):
        try:
            return agent.fetch("/", None, context).status == 200
        except ssl.SSLCertVerificationError:
            return False

    first = bundle("first")
    agent = make_agent(tls=True, http=f'certificate = "{tmp_path}/bundle.pem"')
    assert trusted(first)
    second = bundle("second")
    wait_until(lambda: trusted(second))


def test_a_key_that_is_not_the_certificates_is_refused(make_agent, tmp_path):
    (certificate, _), (_, key) = make_certificate(tmp_path, "one"), make_certificate(tmp_path, "other")
    agent = make_agent(tls=True, http=f'certificate = "{certificate}"\nkey = "{key}"', start=False)
    result = subprocess.run(agent.command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1 and "is not the certificate's" in result.stderr


@pytest.mark.parametrize(
    "request_bytes, status",
    [
        (b"\x16\x03\x01 not HTTP\r\n\r\n", b"400"),
        (b"GET /healthz HTTP/1.1\r\nX: " + b"x" * 33000, b"431"),
        (b"POST /healthz HTTP/1.1\r\n\r\n", b"405"),
        (b"GET /mibs/../../etc/passwd HTTP/1.1\r\n\r\n", b"404"),
        (b"GET /stats HTTP/1.1\r\nAuthorization: Basic \xff\r\n\r\n", b"401"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_request_gets_its_status(make_agent, request_bytes, status):
    with socket.create_connection((HOST, make_agent(users=()).http_port), timeout=10) as connection:
        connection.sendall(request_bytes)
        assert connection.recv(100).split()[1] == status


def test_one_address_cannot_take_every_connection(make_agent):
    address = (HOST, make_agent(users=()).http_port)

    def answered(source):
        with socket.create_connection(address, timeout=10, source_address=(source, 0)) as connection:
            try:
                connection.sendall(b"GET / HTTP/1.1\r\n\r\n")
                return connection.recv(100).startswith(b"HTTP/1.1 200")
            except ConnectionError:
                return False

    idle = [socket.create_connection(address, source_address=("127.0.0.2", 0)) for _ in range(64)]
    assert not answered("127.0.0.2") and answered("127.0.0.3")
    for connection in idle:
        connection.close()
    wait_until(lambda: answered("127.0.0.2"))

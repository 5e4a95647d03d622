"""Push subscriptions, against Python's HTTP server."""

import json
import queue as queues
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pika
import pytest
from support import pika_helpers as amqp
from support.certificates import Authority
from support.http_api import Api
from support.system import HOST, wait_until

ALLOWED = f'[http]\npush_hosts = ["{HOST}", "localhost"]\n'
QUICK = ("--backoff-ms", 20, "--max-backoff-ms", 200)


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes
    port: int
    time: float


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        post = Post(self.path, self.headers, body, self.client_address[1], time.monotonic())
        status = self.server.answer(post)
        self.server.posts.put(post)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.posts, server.answer = queues.Queue(), lambda _: 200
        server.url = f"http://{HOST}:{server.server_port}"
        server.next = lambda count: [server.posts.get(timeout=20) for _ in range(count)]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(make_shared_broker):
    return make_shared_broker(config=ALLOWED)


def status(broker, name):
    return broker.ctl_json("push", "list", name)[0]["status"]


def test_messages_are_posted_in_order_and_no_secret_is_shown(site, channel, queue, hook):
    properties = pika.BasicProperties("text/plain", message_id=" é\r\nx-forged: 1", headers={"a": "\r\né"})
    channel.basic_publish("", queue, b"\xff", properties)
    amqp.publish(channel, queue, *"abc")
    site.ctl("push", "set", queue, queue, "-", "--authorization-stdin", stdin=f"{hook.url}/p?secret\r\nBearer secret\n")
    first, *rest = hook.next(4)
    assert [post.body for post in (first, *rest)] == [b"\xff", b"a", b"b", b"c"]
    assert (first.path, first.headers["Authorization"], first.headers["x-forged"]) == (
        "/p?secret",
        "Bearer secret",
        None,
    )
    assert first.headers["Pillarbox-Message-Id"] == "%20%C3%A9%0D%0Ax-forged:%201"
    assert json.loads(first.headers["Pillarbox-Headers"]) == {"a": "\r\né"}
    assert (first.headers["Content-Type"], first.headers["Pillarbox-Key"]) == ("text/plain", queue)
    assert {post.port for post in rest} == {first.port}
    wait_until(lambda: status(site, queue)["delivered"] == 4)
    shown = site.ctl("push", "list").stdout + site.ctl("--json", "push", "list").stdout + site.log
    assert hook.url in shown and "secret" not in shown


@pytest.mark.parametrize("answer", [500, 307])
def test_failures_back_off_and_then_dead_letter(site, channel, queue, hook, answer):
    source = amqp.declare(channel, f"{queue}-source", dead_letter_exchange="", dead_letter_routing_key=queue)
    hook.answer = lambda post: answer if post.body == b"bad" else 200
    site.ctl("push", "set", queue, source, hook.url, "--attempts", 3, "--backoff-ms", 100)
    amqp.publish(channel, source, "bad", "good")
    posts = hook.next(4)
    assert [(post.path, post.headers["Pillarbox-Attempt"]) for post in posts] == [("/", n) for n in "1231"]
    assert posts[1].time - posts[0].time >= 0.075 and posts[2].time - posts[1].time >= 0.15
    dead = amqp.get(channel, queue)
    assert (dead.body, dead.properties.headers["x-first-death-reason"]) == (b"bad", "rejected")


def test_with_nowhere_to_dead_letter_nothing_is_dropped_unless_asked(site, channel, queue, hook):
    hook.answer = lambda _: 503
    site.ctl("push", "set", queue, queue, hook.url, "--attempts", 1, *QUICK)
    amqp.publish(channel, queue, "kept")
    hook.next(3)
    assert "the answer was 503" in site.ctl("push", "list", queue).stdout
    site.ctl("--yes", "push", "delete", queue)
    wait_until(lambda: amqp.ready(channel, queue) == 1)
    site.ctl("push", "set", queue, queue, hook.url, "--attempts", 1, "--discard")
    wait_until(lambda: status(site, queue)["given_up"] == 1)


@pytest.mark.parametrize("exchange", ["missing", "amq.direct"])
def test_a_dead_letter_exchange_that_leads_nowhere_drops_nothing(site, channel, queue, hook, exchange):
    source = amqp.declare(channel, f"{queue}-source", dead_letter_exchange=exchange)
    hook.answer = lambda _: 503
    site.ctl("push", "set", queue, source, hook.url, "--attempts", 1, *QUICK)
    amqp.publish(channel, source, "kept")
    hook.next(3)
    assert status(site, queue)["given_up"] == 0
    channel.exchange_declare(exchange, "direct", durable=True)
    channel.queue_bind(queue, exchange, source)
    assert amqp.get(channel, queue).body == b"kept"


def test_posts_overlap_and_a_slow_one_is_tried_again(site, channel, queue, hook):
    together = threading.Barrier(3)
    hook.answer = lambda _: (together.wait(20), 200)[1]
    site.ctl("push", "set", queue, queue, hook.url, "--concurrency", 3)
    amqp.publish(channel, queue, *"abc")
    assert sorted(post.body for post in hook.next(3)) == [b"a", b"b", b"c"]
    wait_until(lambda: status(site, queue)["delivered"] == 3)

    late = threading.Event()
    hook.answer = lambda _: (late.wait(20), 200)[1]
    site.ctl("push", "set", queue, queue, hook.url, "--timeout-ms", 300, *QUICK)
    amqp.publish(channel, queue, "slow")
    wait_until(lambda: "no answer in time" in (status(site, queue)["problem"] or ""))
    late.set()
    wait_until(lambda: status(site, queue)["delivered"] == 1)


def test_it_waits_for_a_deleted_queue_to_come_back(site, channel, queue, hook):
    site.ctl("push", "set", queue, queue, hook.url)
    channel.queue_delete(queue)
    wait_until(lambda: queue in (status(site, queue)["problem"] or ""))
    amqp.publish(channel, amqp.declare(channel, queue), "again")
    assert hook.next(1)[0].body == b"again"


def test_it_is_stored_exported_and_held_to_each_brokers_list(make_broker, hook, tmp_path):
    first, second = make_broker(config=ALLOWED, vhosts=["/", "a/b"]), make_broker()
    first.ctl("queue", "declare", "q", "-p", "a/b")
    first.ctl("push", "set", "hook", "q", hook.url, "-p", "a/b")
    Api(first.restart(kill=True)).post("/queues/q", "stored", vhost="a/b")
    assert hook.next(1)[0].body == b"stored"

    first.ctl("definitions", "export", tmp_path / "all.json")
    second.ctl("definitions", "import", tmp_path / "all.json")
    Api(second).post("/queues/q", "not allowed", vhost="a/b")
    wait_until(lambda: "is not in `push_hosts`" in (status(second, "hook")["problem"] or ""))
    assert "is not in `push_hosts`" in second.ctl("push", "set", "x", "q", hook.url, "-p", "a/b", check=False).stderr
    assert Api(second).take("q", vhost="a/b") == ["not allowed"] and hook.posts.empty()

    first.ctl("--yes", "vhost", "delete", "a/b")
    assert first.restart().ctl_json("push", "list") == []


def test_https_checks_the_certificate(make_broker, site, channel, queue, tmp_path):
    authority, context = Authority(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue("hook"))
    trusting = make_broker(config=f'{ALLOWED}push_ca = "{authority.ca}"')
    trusting.ctl("queue", "declare", queue)
    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.posts, server.answer = queues.Queue(), lambda _: 200
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        for broker in (site, trusting):
            broker.ctl("push", "set", queue, queue, f"https://localhost:{server.server_port}")
            Api(broker).post(f"/queues/{queue}", str(broker.pid))
        wait_until(lambda: "UnknownIssuer" in (status(site, queue)["problem"] or ""))
        assert server.posts.get(timeout=20).body == str(trusting.pid).encode()
        site.ctl("--yes", "push", "delete", queue)
        server.shutdown()

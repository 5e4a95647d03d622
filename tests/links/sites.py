"""Brokers that are linked through a proxy of the test's own."""

import contextlib
import socket
import threading

from support.pika_helpers import connect
from support.system import HOST, wait_until


class Proxy:
    """Passes TCP on to `port`, and counts the bytes that come back. It can be cut, or frozen with no sign to anyone."""

    def __init__(self, port):
        self.target = port
        self.returned = 0
        self.is_cut = False
        self.flowing = threading.Event()
        self.flowing.set()
        self._sockets = []
        self._lock = threading.Lock()
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        with self._lock:
            self.is_cut = True
            while self._sockets:
                _end(self._sockets.pop())

    def mend(self):
        self.is_cut = False
        self.flowing.set()

    def close(self):
        _end(self._listener)
        self.cut()
        self.flowing.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._join(self._listener.accept()[0])

    def _join(self, client):
        with self._lock:
            try:
                if self.is_cut:
                    raise ConnectionRefusedError
                server = socket.create_connection((HOST, self.target))
            except OSError:
                return _end(client)
            self._sockets += [client, server]
            for own in (client, server):
                own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for source, sink in ((client, server), (server, client)):
            threading.Thread(target=self._copy, args=(source, sink, source is server), daemon=True).start()

    def _copy(self, source, sink, counts):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.flowing.wait()
                self.returned += len(data) * counts
                sink.sendall(data)
        _end(sink)


def _end(own):
    with contextlib.suppress(OSError):
        own.shutdown(socket.SHUT_RDWR)
    own.close()


def through(proxy, server, role="both"):
    return server.url(role).replace(f":{server.ports[role]}/", f":{proxy.port}/")


def set_link(broker, kind, name, **fields):
    """`src_queue="a"` stands for src-queue=a. URIs go on standard input."""
    uris = [value for key, value in fields.items() if key.endswith("uri")]
    words = [f"{key.replace('_', '-')}={'-' if key.endswith('uri') else value}" for key, value in fields.items()]
    broker.ctl("link", kind, name, *words, stdin="\n".join(uris))


def federate(name, apply_to="exchanges"):
    """Definitions with a policy that federates `name` from every upstream."""
    scope = {"vhost": "/", "pattern": f"^{name}$", "apply-to": apply_to}
    return {"policies": [{"name": "federate", "definition": {"federation-upstream-set": "all"}, **scope}]}


def links(broker):
    return {link["name"]: link for link in broker.ctl_json("link", "list")}


def wait_for(broker, name, **wanted):
    """Waits until the link's status has these values, and returns it."""
    seen = {}

    def matches():
        seen.update(links(broker).get(name, {}))
        return all(seen.get(key) == value for key, value in wanted.items()) and seen

    try:
        return wait_until(matches, timeout=40)
    except TimeoutError:
        raise AssertionError(f"link {name} never had {wanted}: {seen}") from None


def open_channel(server):
    channel = connect(server).channel()
    channel.confirm_delivery()
    return channel


def subscribe(channel, queue, exchange, key="", **arguments):
    channel.queue_declare(queue, durable=True)
    channel.queue_bind(queue, exchange, key, arguments)


def queue_names(broker):
    return [queue["name"] for queue in broker.ctl_json("queue", "list")]

"""An agent beside a broker with very many queues, and a client that polls its lists."""

import base64
import http.client
import itertools
import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from servers import running, wait_for_rest
from support.broker import Broker
from support.definitions import PASSWORD, USER, Definitions
from support.system import HOST, accepts, free_port, program, wait_until


def idle_queues(count: int) -> Definitions:
    return {"queues": [{"vhost": "/", "name": f"jobs.{number}", "durable": True} for number in range(count)]}


def fetch(port: int, path: str) -> float:
    """Returns the milliseconds that it took, on a new connection."""
    start, connection = time.monotonic(), http.client.HTTPConnection(HOST, port, timeout=60)
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    connection.request("GET", f"/api/{path}", headers={"Authorization": f"Basic {login}"})
    reply = connection.getresponse()
    body = reply.read()
    connection.close()
    if reply.status != 200:
        sys.exit(f"{path}: {reply.status} {body!r}")
    return (time.monotonic() - start) * 1000


@contextmanager
def agent(broker: Broker) -> Iterator[int]:
    port, config = free_port(), broker.directory / "mgmt.toml"
    tables = f'[http]\naddress = "{HOST}:{port}"\ntls = false\n[snmp]\nenabled = false\n'
    config.write_text(f'control_socket = {json.dumps(str(broker.control_socket))}\nstate_dir = "state"\n{tables}')
    with running([program("pillarbox-mgmt"), "--config", config]):
        wait_until(lambda: accepts(port), "the agent")
        fetch(port, "queues?page=1")
        yield port


@contextmanager
def polled(broker: Broker, paths: list[str]) -> Iterator[None]:
    """Once a second, a page of the list and the overview."""
    stopping = threading.Event()

    def poll(port: int) -> None:
        for path in itertools.cycle(paths):
            fetch(port, path)
            fetch(port, "overview")
            if stopping.wait(1):
                return

    with agent(broker) as port:
        wait_for_rest(broker.pid)
        thread = threading.Thread(target=poll, args=[port])
        thread.start()
        yield
        stopping.set()
        thread.join()

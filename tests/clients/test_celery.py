"""A real Celery worker, given nothing but the broker's URL."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from celery.exceptions import TaskRevokedError
from celery_app import make_app
from support.pika_helpers import connect, ready
from support.system import wait_until

WORKER = "worker@test"
TO_WORKER = {"destination": [WORKER], "timeout": 10}

# Celery changes the prefetch of a running consumer, which RabbitMQ 4 ignores.
changes_prefetch = pytest.mark.pillarbox_only


@pytest.fixture(scope="module")
def app(server):
    command = [sys.executable, "-m", "celery", "-A", "celery_app", "worker", "--concurrency=1", f"--hostname={WORKER}"]
    env = os.environ | {"BROKER_URL": server.url(), "C_FORCE_ROOT": "1"}
    with subprocess.Popen(command, cwd=Path(__file__).parent, env=env, process_group=0) as worker:
        try:
            with make_app(server.url()) as client:
                assert client.send_task("add", (0, 0)).get(timeout=60) == 0
                yield client
        finally:
            os.killpg(worker.pid, signal.SIGKILL)


def test_results(app):
    results = [app.send_task("add", (x, 1)) for x in range(30)]
    assert [result.get(timeout=20) for result in results] == list(range(1, 31))


def test_a_chain(app):
    assert (app.signature("add", (1, 2)) | app.signature("add", (10,)))().get(timeout=20) == 13


def test_retries(app):
    assert app.send_task("flaky", (2,)).get(timeout=20) == 2
    with pytest.raises(ValueError, match="not yet"):
        app.send_task("flaky", (9,)).get(timeout=20)


def test_a_countdown(app):
    sent = time.time()
    assert app.send_task("now", countdown=1).get(timeout=20) >= sent + 1


def test_remote_control(app):
    assert app.control.ping(**TO_WORKER) == [{WORKER: {"ok": "pong"}}]
    assert "add" in app.control.inspect(**TO_WORKER).registered()[WORKER]
    app.control.add_consumer("extra", reply=True, **TO_WORKER)
    assert app.send_task("add", (3, 4), queue="extra").get(timeout=20) == 7

    app.control.revoke("unwanted", reply=True, **TO_WORKER)
    with pytest.raises(TaskRevokedError):
        app.send_task("now", task_id="unwanted").get(timeout=20)


@changes_prefetch
def test_prefetch_follows_the_size_of_the_pool(app, server, tmp_path):
    results = [app.send_task("wait_for_file", (str(tmp_path / "go"),)) for _ in range(6)]
    with connect(server) as connection:
        channel = connection.channel()
        wait_until(lambda: ready(channel, "celery") == 5, "the worker to take one task")
        app.control.pool_grow(2, reply=True, **TO_WORKER)
        wait_until(lambda: ready(channel, "celery") == 3, "the worker to take two more")
    (tmp_path / "go").touch()
    assert [result.get(timeout=20) for result in results] == [None] * 6


@changes_prefetch
def test_waiting_tasks_do_not_hold_up_others(app):
    """The worker holds them unacknowledged, and raises its prefetch by one for each."""
    waiting = [app.send_task("now", countdown=3600) for _ in range(5)]
    assert app.send_task("add", (2, 2)).get(timeout=20) == 4
    assert len(app.control.inspect(**TO_WORKER).scheduled()[WORKER]) == len(waiting)

"""Fixtures for every whole-system test."""

import copy
import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest
from support.broker import Broker
from support.definitions import RESTRICTED
from support.rabbitmq import RabbitMQ


def _broker_factory():
    # Not tmp_path: a Unix socket's path must fit in 108 bytes.
    root = Path(tempfile.mkdtemp(prefix="pillarbox-"))
    brokers = []

    def make(*, start=True, **options):
        broker = Broker(root / str(len(brokers)), **options)
        brokers.append(broker)
        return broker.start() if start else broker

    yield make
    for broker in brokers:
        broker.kill()
    logs = [broker.log for broker in brokers]
    shutil.rmtree(root)
    for log in logs:
        print(log[-8000:])  # pytest shows this when the test failed
        assert "panicked at" not in log


@pytest.fixture
def make_broker():
    """Call it with the options of `Broker`, and `start=False` to start it yourself. They last for one test."""
    yield from _broker_factory()


@pytest.fixture(scope="session")
def make_shared_broker():
    """`make_broker` for fixtures that outlive a test."""
    yield from _broker_factory()


@pytest.fixture
def broker(make_broker):
    """A fresh broker without TLS."""
    return make_broker()


@pytest.fixture
def tls_broker(make_broker):
    """A fresh broker with TLS on every port, from the CA that it made."""
    return make_broker(tls=True)


@pytest.fixture(scope="session")
def against_rabbitmq():
    """With PILLARBOX_PEER=rabbitmq, RabbitMQ takes our place, to check that the tests expect what it does."""
    return os.environ.get("PILLARBOX_PEER") == "rabbitmq"


@pytest.fixture(scope="session")
def rabbitmq(tmp_path_factory):
    with RabbitMQ(tmp_path_factory.mktemp("rabbitmq"), vhosts=["/", "other"], definitions=RESTRICTED) as server:
        yield server


@pytest.fixture(scope="session")
def server(request, against_rabbitmq, make_shared_broker):
    """A broker without TLS that many tests share, for behaviour that must be the same as RabbitMQ's."""
    if against_rabbitmq:
        return request.getfixturevalue("rabbitmq")
    return make_shared_broker(vhosts=["/", "other"], definitions=RESTRICTED)


@pytest.fixture(scope="session")
def tls_server(request, against_rabbitmq, make_shared_broker):
    """The same with TLS."""
    if not against_rabbitmq:
        return make_shared_broker(tls=True)
    secure = copy.copy(request.getfixturevalue("rabbitmq"))
    secure.tls = True
    return secure


@pytest.fixture
def name():
    """A name for a queue or exchange that no other test uses."""
    return f"test-{uuid.uuid4().hex[:12]}"


def pytest_configure(config):
    config.addinivalue_line("markers", "pillarbox_only: RabbitMQ lacks this, or differs as the manual says")
    config.addinivalue_line("filterwarnings", "ignore:BlockingConnection is deprecated")  # It is what applications use.

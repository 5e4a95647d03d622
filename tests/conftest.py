"""Fixtures for every whole-system test."""

import shutil
import tempfile
from pathlib import Path

import pytest
from support.broker import Broker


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

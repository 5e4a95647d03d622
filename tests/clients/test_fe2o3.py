"""Rust's fe2o3-amqp, on the separate ports."""

import subprocess
from pathlib import Path

import pytest
from support.pika_helpers import connect, ready
from support.system import ROOT

CRATE = Path(__file__).parent / "fe2o3"


@pytest.mark.pillarbox_only
@pytest.mark.timeout(900)  # The first run compiles it.
def test_fe2o3(server, name):
    command = ["cargo", "run", "--quiet", "--locked", "--target-dir", ROOT / "target/lapin", "--"]
    arguments = [server.url("producer"), server.url("consumer"), name]
    output = subprocess.check_output([*command, *arguments], cwd=CRATE, text=True)
    assert output == "500 messages accepted and received\n"
    with connect(server) as connection:
        assert ready(connection.channel(), name) == 0

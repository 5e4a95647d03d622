"""Rust's lapin, on the separate ports."""

import subprocess
from pathlib import Path

import pytest
from support.system import ROOT

CRATE = Path(__file__).parent / "lapin"


@pytest.mark.timeout(900)  # The first run compiles it.
def test_lapin(server, name):
    command = ["cargo", "run", "--quiet", "--locked", "--target-dir", ROOT / "target/lapin", "--"]
    arguments = [server.url("producer"), server.url("consumer"), name]
    output = subprocess.check_output([*command, *arguments], cwd=CRATE, text=True)
    assert output == "500 messages confirmed and received\n"

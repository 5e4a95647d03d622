"""Runs the examples of docs/protocols/clients.md as they stand, but for the ports and the pauses."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.system import ROOT

HERE = Path(__file__).parent
EXAMPLES = dict(re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/protocols/clients.md").read_text(), re.M | re.S))


def python(source, _):
    return [sys.executable, "-c", source]


def js(source, directory):
    (directory / "node_modules").symlink_to(HERE / "node/node_modules")
    return ["node", "--input-type=module", "--eval", source]


def rust(source, directory):
    crate = shutil.copytree(HERE / "lapin", directory / "crate")
    (crate / "src/bin").mkdir()
    (crate / "src/bin/example.rs").write_text(source)
    where = ["--manifest-path", crate / "Cargo.toml", "--target-dir", ROOT / "target/lapin"]
    subprocess.run(["cargo", "build", "--quiet", "--locked", "--bin", "example", *where], check=True)
    return [ROOT / "target/lapin/debug/example"]


def shell(source, _):
    # A busy machine needs more time than a reader should have to wait.
    return ["bash", "-c", source.replace("sleep 1", "sleep 4").replace("timeout 3", "timeout 8")]


@pytest.mark.timeout(900)  # The first run compiles lapin.
@pytest.mark.parametrize("language", EXAMPLES)
def test_example(language, tls_broker, tmp_path):
    (run := tmp_path / "run").mkdir()
    files = [tls_broker.ca, *tls_broker.admin_certificate, tls_broker.data_dir / "admin-password"]
    for file, name in zip(files, ["ca.pem", "client.pem", "client.key", "admin-password"], strict=True):
        shutil.copy(file, run / name)
    if language == "sh":
        tls_broker.ctl("queue", "declare", "jobs")
    ports = {"5673": tls_broker.ports["producer"], "5674": tls_broker.ports["consumer"]}
    source = re.sub("567[34]", lambda port: str(ports[port[0]]), EXAMPLES[language])
    command = {"python": python, "js": js, "rust": rust, "sh": shell, "bash": shell}[language](source, tmp_path)

    env = os.environ | {"SSL_CERT_FILE": "run/ca.pem", "no_proxy": "localhost"}
    assert re.search(r"hello$", subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=60), re.M)
    if language != "bash":
        queue = tls_broker.ctl_json("queue", "show", "jobs")
        assert (queue["acknowledged"], queue["ready"]) == (1, 0)

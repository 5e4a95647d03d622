"""The load generator's matching workloads, at a small size."""

import json
import subprocess

import pytest
from support.system import program


@pytest.mark.parametrize("workload", ["--headers 300", "--selectors 300 --persistent"])
def test_each_message_matches_one_binding(broker, workload):
    command = [program("pillarbox-perf"), "--json", "run", "--url", broker.url(), "--messages", "2000", "--keep"]
    result = subprocess.run([*command, "--name", "x", *workload.split()], capture_output=True, text=True, timeout=100)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["count"] == 2000
    bindings = broker.ctl_json("binding", "list")
    assert len({json.dumps(binding["arguments"]) for binding in bindings}) == 300

"""Rounds of faults with real processes and the floating address. PILLARBOX_ROUNDS=100 runs that many of the first."""

import json
import os
import subprocess
import sys

import pytest
from support.system import ROOT

ROUNDS = int(os.environ.get("PILLARBOX_ROUNDS", 3))


@pytest.mark.timeout(0)
@pytest.mark.parametrize(
    ("rounds", "options"), [(ROUNDS, []), (max(1, ROUNDS // 4), ["--three-brokers", "--ipv6"])], ids=["pair", "three"]
)
def test_clients_carry_on_and_get_all_that_was_confirmed(members, rounds, options):
    directory, _ = members
    command = ["unshare", "-rn", sys.executable, ROOT / "tests/cluster/cluster_rounds.py", directory, str(rounds)]
    result = subprocess.run(
        [*command, *options], stdout=subprocess.PIPE, env={**os.environ, "PYTHONPATH": ROOT / "tests"}
    )
    logs = "".join(f"--- {log}\n{log.read_text()[-4000:]}" for log in sorted(directory.glob("*/*.log")))
    assert result.returncode == 0 and "panicked at" not in logs, logs
    report = json.loads(result.stdout)
    print(f"{report['confirmed']} confirmed, {report['repeated']} delivered again")
    assert (report["lost"], report["invented"]) == ([], [])
    assert len(report["rounds"]) == rounds and report["confirmed"] > rounds

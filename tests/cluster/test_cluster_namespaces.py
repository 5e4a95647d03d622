"""Rounds of faults with real processes and the floating address.

PILLARBOX_ROUNDS=200 runs that many of overlapping faults on a pair, and a quarter as many on three brokers.
"""

import json
import os
import subprocess
import sys

import pytest
from cluster_clients import overtaken
from support.system import ROOT

ROUNDS = int(os.environ.get("PILLARBOX_ROUNDS", 4))
THREE = ["--three-brokers", "--ipv6"]
OVERLAP = ["--overlap", "--damage"]
CASES = {
    "single-pair": (min(ROUNDS - 1, 12) or 1, []),
    "single-three": (min(ROUNDS // 4, 6) or 1, THREE),
    "overlapping-pair": (ROUNDS, OVERLAP),
    "overlapping-three": (ROUNDS // 4 or 1, OVERLAP + THREE),
}


@pytest.mark.timeout(0)
@pytest.mark.parametrize(("rounds", "options"), CASES.values(), ids=CASES)
def test_clients_carry_on_and_get_all_that_was_confirmed(members, rounds, options):
    directory, _ = members
    command = ["unshare", "-rn", sys.executable, ROOT / "tests/cluster/cluster_rounds.py", directory, str(rounds)]
    result = subprocess.run(
        [*command, *options], stdout=subprocess.PIPE, env={**os.environ, "PYTHONPATH": ROOT / "tests"}
    )
    logs = {log: log.read_text() for log in sorted(directory.glob("*/*.log"))}
    tails = "".join(f"--- {log}\n{text[-4000:]}" for log, text in logs.items())
    assert result.returncode == 0, tails
    assert not [line for text in logs.values() for line in text.splitlines() if "panicked at" in line]
    report = json.loads(result.stdout)
    print(f"{report['confirmed']} confirmed, {report['repeated']} delivered again")
    assert (report["lost"], report["invented"], report["disordered"]) == ([], [], [])
    assert len(report["rounds"]) == rounds and report["confirmed"] > rounds


def test_the_judge_of_order_excuses_only_what_is_marked_or_unconfirmed():
    deliveries = [("a 1", False), ("b 0", False), ("a 0", True), ("a 4", False), ("a 2", False), ("a 3", False)]
    confirmed = {"a 0", "a 1", "a 3", "a 4", "b 0"}
    assert overtaken([*deliveries, ("b 0", False)], confirmed) == ["a 3", "b 0"]

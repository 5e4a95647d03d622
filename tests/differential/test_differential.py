"""Plays seeded random operations on RabbitMQ and on Pillarbox. All that they answer must agree.

DIFFERENTIAL_SEEDS=17 or 100-2000    the seeds to run
DIFFERENTIAL_STEPS=300               operations for each seed
PILLARBOX_PEER=rabbitmq              compare RabbitMQ with itself, which shows that the test has no races
"""

import difflib
import os
import time

import pytest
from operations import EXCHANGES, QUEUES, SINKS, Generator
from sides import Side

FIRST, _, LAST = os.environ.get("DIFFERENTIAL_SEEDS", "1-25").partition("-")
STEPS = int(os.environ.get("DIFFERENTIAL_STEPS", "120"))
# How long a broker may lag behind the other before they are taken to differ.
PATIENCE = 15
STEPS_SHOWN = 12


@pytest.fixture(scope="module")
def servers(make_shared_broker, rabbitmq, against_rabbitmq):
    return [(rabbitmq, "/"), (rabbitmq, "other") if against_rabbitmq else (make_shared_broker(), "/")]


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_same_answers_as_rabbitmq(servers, seed, tmp_path):
    generator = Generator(seed)
    sides = [Side(server, vhost) for server, vhost in servers]
    trace = []
    try:
        set_up = generator.set_up()
        for step in range(3 * len(SINKS) + STEPS):
            operation = next(set_up, None) or generator.next()
            trace.append([f"{step:3} {operation}"])
            for side in sides:
                side.play(operation)
            if difference := compare(*sides):
                pytest.fail(report(seed, trace, difference, tmp_path / "trace.txt"), pytrace=False)
            outcome = sides[0].outcome
            trace[-1] += [f"      {line}" for line in outcome.lines() if not line.startswith("queue ")]
            generator.learn(operation, outcome)
            for side in sides:
                side.forget_missing_queues()
    except (OSError, EOFError, AssertionError) as error:
        error.add_note(report(seed, trace, [], tmp_path / "trace.txt"))
        raise
    finally:
        for side in sides:
            side.close(QUEUES + SINKS, EXCHANGES + SINKS)


def compare(theirs, ours):
    deadline = time.monotonic() + PATIENCE
    while (expected := list(theirs.outcome.lines())) != (found := list(ours.outcome.lines())):
        if time.monotonic() > deadline:
            lines = difflib.unified_diff(expected, found, "RabbitMQ", "Pillarbox", lineterm="", n=1)
            return [line for line in lines if not line.startswith("@@")]
        time.sleep(0.005)
        theirs.settle()
        ours.settle()
    return []


def report(seed, trace, difference, path):
    path.write_text("".join(f"{line}\n" for step in [*trace, difference] for line in step))
    recent = [step[0][:200] for step in trace[-STEPS_SHOWN:-1]]
    return "\n".join(
        [f"DIFFERENTIAL_SEEDS={seed} repeats this. All steps are in {path}", *recent, *trace[-1], *difference]
    )

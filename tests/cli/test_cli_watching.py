"""`doctor`, `top`, completions, and the socket itself."""

import json
import signal
import socket
import subprocess
from contextlib import ExitStack

from cli_terminal import Terminal, refusal
from support.pika_helpers import Consumer, declare, publish
from support.system import program, wait_until


def doctor(broker, meanwhile=lambda: None):
    """Its exit status, and its findings by check."""
    command = [program("pillarctl"), "--socket", broker.control_socket, "--json", "doctor", "--watch", "1.5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: (meanwhile(), process.poll())[1] is not None)
        return process.returncode, {finding["check"]: finding for finding in json.load(process.stdout)}


def test_doctor_says_why_a_queue_grows(broker, channel):
    declare(channel, "jobs")
    assert broker.ctl("doctor", "--watch", "0.1").stdout == "Nothing is wrong.\n"

    status, found = doctor(broker, lambda: publish(channel, "jobs", "work"))
    assert status == 1 and list(found) == ["no_consumer"] and "growing" in found["no_consumer"]["what"]

    channel.basic_qos(prefetch_count=3)
    Consumer(channel, "jobs").wait(3)
    status, found = doctor(broker, lambda: publish(channel, "jobs", "work"))
    assert status == 1 and list(found) == ["consumers_stuck"] and "hold 3 messages" in found["consumers_stuck"]["what"]


def test_doctor_finds_messages_that_were_lost(broker, channel):
    declare(channel, "short", max_length=0, dead_letter_exchange="missing")
    publish(channel, "short", "dropped")
    publish(channel, "typo", "dropped")
    status, found = doctor(broker)
    assert status == 0 and set(found) == {"unroutable", "dead_letters_lost"}
    assert "'missing', which does not exist. Lost so far: 1." in found["dead_letters_lost"]["what"]


def test_a_broker_that_is_down_is_said_to_be(broker):
    broker.kill()
    assert "Is it running?" in refusal(broker, "status")
    status, found = doctor(broker)
    assert (status, list(found)) == (1, ["broker_down"])


def test_top_follows_a_queue_and_outlives_the_broker(broker, channel):
    declare(channel, "jobs")
    with Terminal(broker, "top", "--interval", "0.1") as terminal:
        terminal.expect("jobs")
        publish(channel, "jobs", *["x"] * 321)
        terminal.expect(" 321 ")
        terminal.expect("█")
        terminal.type("s")
        terminal.expect("by rate in")
        broker.kill()
        terminal.expect("NOT UP TO DATE")
        broker.start()
        terminal.expect("0 queues")
        terminal.type("q")
        assert terminal.wait() == 0 and terminal.echoes


def test_top_gives_the_terminal_back_after_a_signal(broker):
    with Terminal(broker, "top") as terminal:
        terminal.expect("QUEUE")
        assert not terminal.echoes
        terminal.process.send_signal(signal.SIGTERM)
        terminal.wait()
        assert terminal.echoes and terminal.shown.endswith(b"\x1b[?1049l")


def test_bash_completes_a_verb():
    script = '. <("$0" completions bash); COMP_WORDS=(pillarctl queue pu); COMP_CWORD=2; _pillarctl pillarctl pu queue'
    shell = subprocess.run(
        ["bash", "-c", script + '; echo "${COMPREPLY[@]}"', program("pillarctl")], capture_output=True
    )
    assert shell.stdout == b"purge\n"


def test_control_connections_are_bounded(broker):
    with ExitStack() as stack:

        def is_refused_after(more):
            for _ in range(more):
                stack.enter_context(socket.socket(socket.AF_UNIX)).connect(str(broker.control_socket))
            return "limit of 64 control connections" in broker.ctl("status", check=False).stderr

        # A command that has ended may hold its place for a moment, and so have one of ours refused.
        assert is_refused_after(64) or wait_until(lambda: is_refused_after(1))
    wait_until(lambda: broker.ctl("status", check=False).returncode == 0)

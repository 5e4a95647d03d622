"""The library's examples, as `cargo test` or `cargo build --examples` leaves them."""

import contextlib
import subprocess

from support.system import ROOT, free_port

EXAMPLES = ROOT / "target/debug/examples"


def test_a_work_queue_inside_one_program():
    output = subprocess.run([EXAMPLES / "embedded"], capture_output=True, text=True, check=True).stdout
    assert output == "doing wash\ndoing dry\ndoing fold\n"


def test_two_programs_talk_with_no_central_broker():
    ports = [str(free_port()), str(free_port())]
    with contextlib.ExitStack() as stack:
        peers = {}
        for name, own in (("alice", ports), ("bob", ports[::-1])):
            command = [EXAMPLES / "peers", name, *own]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
            peers[name] = stack.enter_context(process)
            stack.callback(process.kill)
        assert {peer.stdout.readline() for peer in peers.values()} == {"listening to the other program\n"}
        for name, speaker in peers.items():
            speaker.stdin.write("hello\n")
            assert {peer.stdout.readline() for peer in peers.values()} == {f"chat.{name}: hello\n"}
        for peer in peers.values():
            peer.stdin.close()
            assert peer.wait(30) == 0

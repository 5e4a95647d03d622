"""A disk that hangs, a process that stalls, and a machine's clock that is wrong."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.broker import Broker
from support.system import wait_until

STALL, BETWEEN_STALLS = 0.7, 0.05


@contextmanager
def hung(broker, call="fdatasync", files=()):
    """While this lasts, no such system call of the broker returns. With `files`, only those on them hang."""
    command = ["strace", "-o", "/dev/null", "-f", "-p", str(broker.pid), f"--trace={call}"]
    command += [f"--trace-path={file}" for file in files]
    tracer = subprocess.Popen([*command, f"--inject={call}:delay_enter=600s"], stderr=subprocess.PIPE, text=True)
    try:
        assert "attached" in (line := tracer.stderr.readline()), line
        threads = list(Path(f"/proc/{broker.pid}/task").glob("*/status"))
        wait_until(lambda: all(not own.exists() or "TracerPid:\t0" not in own.read_text() for own in threads))
        yield
    finally:
        tracer.kill()
        tracer.communicate()


@contextmanager
def stalling(broker: Broker) -> Iterator[None]:
    """While this lasts, its process stops again and again, and runs only for a moment in between."""
    process, over = broker.process, threading.Event()

    def stall() -> None:
        while process and not over.is_set():
            process.send_signal(signal.SIGSTOP)
            over.wait(STALL)
            process.send_signal(signal.SIGCONT)
            over.wait(BETWEEN_STALLS)

    (thread := threading.Thread(target=stall)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()


class Clock:
    """Sets the date that a broker sees, from its next start on. Its monotonic clock stays true, as a machine's does."""

    def __init__(self, broker, offset="+0"):
        self.file = broker.directory / "clock"
        self.set(offset)
        broker.env = {
            **os.environ,
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self.file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }

    def set(self, offset):
        """Such as -2h. It takes effect at once."""
        self.file.with_suffix(".new").write_text(offset)
        self.file.with_suffix(".new").rename(self.file)

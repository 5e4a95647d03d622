"""A disk that hangs, and a machine's clock that is wrong."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.system import wait_until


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

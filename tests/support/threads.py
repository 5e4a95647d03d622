"""Making part of a broker hang."""

import contextlib
import ctypes
import os
from pathlib import Path


@contextlib.contextmanager
def frozen(broker, thread_name):
    """Stops those of the broker's threads that have this name, as a debugger would."""
    seize, interrupt, detach, any_kind_of_child = 0x4206, 0x4207, 17, 0x40000000
    ptrace = ctypes.CDLL(None).ptrace
    names = Path(f"/proc/{broker.pid}/task").glob("*/comm")
    threads = [int(name.parent.name) for name in names if name.read_text() == thread_name + "\n"]
    assert threads
    for thread in threads:
        assert ptrace(seize, thread, None, None) == ptrace(interrupt, thread, None, None) == 0
        os.waitpid(thread, any_kind_of_child)
    try:
        yield
    finally:
        for thread in threads:
            ptrace(detach, thread, None, None)

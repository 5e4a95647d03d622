"""Looking at a broker's threads, and making some of them hang."""

import contextlib
import ctypes
import os
from pathlib import Path

from support.system import wait_until


def threads(pid):
    """The fields of each thread's status, with its niceness."""
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            fields = dict(map(str.strip, line.split(":", 1)) for line in (task / "status").read_text().splitlines())
            yield fields | {"Nice": os.getpriority(os.PRIO_PROCESS, int(task.name))}
        except (FileNotFoundError, ProcessLookupError):
            continue


@contextlib.contextmanager
def frozen(broker, thread_name):
    """Stops those of the broker's threads that have this name, as a debugger would."""
    seize, interrupt, detach, any_kind_of_child = 0x4206, 0x4207, 17, 0x40000000
    ptrace = ctypes.CDLL(None).ptrace
    # A thread that has yet to run has its parent's name, and one that runs may hold a lock.
    wait_until(lambda: all(thread["State"].startswith("S") for thread in threads(broker.pid)), "all threads to sleep")
    chosen = [int(thread["Pid"]) for thread in threads(broker.pid) if thread["Name"] == thread_name]
    assert chosen
    for thread in chosen:
        assert ptrace(seize, thread, None, None) == ptrace(interrupt, thread, None, None) == 0
        os.waitpid(thread, any_kind_of_child)
    try:
        yield
    finally:
        for thread in chosen:
            ptrace(detach, thread, None, None)

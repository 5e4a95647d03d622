"""What the kernel says of a broker, and clients that are only bytes."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path

from support.amqp import RawConnection
from support.broker import Broker

MIB = 1 << 20


def memory(broker: Broker, field: str = "VmRSS") -> int:
    return int(Path(f"/proc/{broker.pid}/status").read_text().partition(f"{field}:")[2].split()[0]) << 10


def cpu_seconds(broker: Broker) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{broker.pid}/task").glob("*/schedstat")) / 1e9


def descriptors(broker: Broker) -> int:
    return len(list(Path(f"/proc/{broker.pid}/fd").iterdir()))


def patient(broker: Broker) -> RawConnection:
    client = RawConnection(broker).open()
    client.socket.settimeout(120)
    return client


def in_background(work: Callable[[], object]) -> threading.Thread:
    """It ends quietly when its socket is closed."""

    def run() -> None:
        with contextlib.suppress(OSError, EOFError, ValueError):
            work()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def discard_input(client: RawConnection) -> None:
    while client.socket.recv(MIB):
        pass

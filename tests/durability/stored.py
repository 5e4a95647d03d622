"""Filling and emptying queues quickly, and looking at what the broker keeps on disk."""

import subprocess
from pathlib import Path

from support.system import program

WINDOW = 200


def body(number, size=100):
    return (b"%09d " % number * (size // 10 + 1))[:size]


def create_queue(broker, name, settings="DURABLE"):
    """The queue gets the text messages whose key is its name."""
    with broker.text() as client:
        assert client.command(f"CREATE_QUEUE {name} {settings}") == "QUEUE_CREATED"
        assert client.command(f"CREATE_BINDING {name} {name}") == "BINDING_CREATED"


def fill(broker, key, numbers, size=100):
    """Publishes a numbered message for each number, and waits for the replies."""
    with broker.text() as client:
        for start in range(0, len(numbers), WINDOW):
            batch = numbers[start : start + WINDOW]
            client.send(b"\n".join(b"MESSAGE %s %d %s" % (key.encode(), size, body(number, size)) for number in batch))
            assert {client.reply() for _ in batch} == {"MESSAGE_CREATED 1"}


def ready(broker, queue):
    return next(entry["ready"] for entry in broker.ctl_json("queue", "list") if entry["name"] == queue)


def drain(broker, queue, count=None):
    """Takes and acknowledges `count` messages, or all that are ready. Checks each body, and gives the numbers."""
    count = ready(broker, queue) if count is None else count
    numbers = []
    with broker.text() as client:
        client.send(f"SUBSCRIBE {queue}")
        while len(numbers) < count:
            batch = [client.delivery() for _ in range(min(WINDOW, count - len(numbers)))]
            for delivery in batch:
                numbers.append(int(delivery.data[:9]))
                assert delivery.data == body(numbers[-1], len(delivery.data))
            client.send("\n".join(f"MESSAGE_RECEIVED {delivery.id}" for delivery in batch))
        assert client.command("PING") == "PONG"
    return numbers


def store(*arguments):
    """Runs `pillarbox store`."""
    return subprocess.run([program("pillarbox"), "store", *arguments], capture_output=True, text=True, timeout=60)


def newest_segment(broker):
    return max((broker.data_dir / "journal").glob("journal-*"))


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def disk_bytes(directory):
    du = subprocess.run(["du", "--summarize", "--bytes", directory], capture_output=True, text=True)
    return int(du.stdout.split()[0])


def peak_memory(broker):
    return int(Path(f"/proc/{broker.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) << 10

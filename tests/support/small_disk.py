"""Gives a broker's data directory a small file system of its own, which no other process sees."""

import errno
import shutil
import subprocess
from pathlib import Path
from typing import Self

from support.broker import Broker

MIB = 1 << 20


class SmallDisk:
    """A tmpfs in a mount namespace. It outlives each run of the broker, which must not have started yet."""

    def __init__(self, broker: Broker, size: int) -> None:
        broker.data_dir.mkdir()
        script = f'mount -t tmpfs -o size={size},mode=700 data "$0" && echo mounted && read -r _'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(broker.data_dir)]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.holder.stdout
        assert self.holder.stdout.readline() == "mounted\n"
        broker.wrapper = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.path = Path(f"/proc/{self.holder.pid}/root{broker.data_dir}")
        assert shutil.disk_usage(self.path).total == size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.holder.communicate()

    @property
    def free(self) -> int:
        return shutil.disk_usage(self.path).free

    def fill(self, name: str = "filler") -> None:
        """Appends to a file until no byte is free."""
        with (self.path / name).open("ab", buffering=0) as file:
            try:
                while True:
                    file.write(b"\xee" * MIB)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
        assert self.free == 0

    def fill_as_before_reserves(self, torn_tail: bool) -> None:
        """As a broker leaves it that kept no reserve. Its journal has a torn tail if it filled the disk itself."""
        for reserve in self.path.glob("*/reserve"):
            reserve.unlink()
        with max(self.path.glob("journal/journal-*")).open("ab") as file:
            file.write(b"\xee" * (64 << 10) * torn_tail)
        self.fill()

"""A guest's disk, made from the image."""

import os
import subprocess
from pathlib import Path

MIB = 1 << 20
# From the start of the BIOS boot partition to the end of root slot A. image/steps/lib.sh has the layout.
SYSTEM_START_MIB, SYSTEM_END_MIB = 1, 642


def copy_image(image: Path, disk: Path, size_mib: int) -> None:
    disk.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "--sparse=always", image, disk], check=True)
    os.truncate(disk, size_mib * MIB)


def replace_system(image: Path, disk: Path) -> None:
    """Puts the image's system on a disk that has been used, and keeps its partition table and its data."""
    with image.open("rb") as source, disk.open("r+b") as target:
        for offset in range(SYSTEM_START_MIB * MIB, SYSTEM_END_MIB * MIB, MIB):
            block = os.pread(source.fileno(), MIB, offset)
            if block != os.pread(target.fileno(), MIB, offset):
                os.pwrite(target.fileno(), block, offset)

"""SCTP, on the image's kernel, since the host's may have none.

The image has no Python to play the peer, so the guest borrows the host's files, read-only. It has no network card.
"""

import lzma
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from box import BOOT_TIMEOUT
from support.system import ROOT, program
from vm.host import accelerator

MODULES = ("crc32c_generic", "sctp", "9pnet_virtio", "9p")
INIT = """#!/busybox sh
/busybox mkdir /host
for module in /modules/*; do /busybox insmod $module; done
/busybox ip link set lo up
/busybox mount -t 9p -o ro,cache=loose,msize=512000 host /host
/busybox mount -t proc proc /host/proc
/busybox mount -t devtmpfs dev /host/dev
/busybox mkdir /host/dev/shm
/busybox mount -t tmpfs -o size=4g tmp /host/dev/shm
/busybox chroot /host {command}
/busybox poweroff -f
"""


def make_initramfs(debian: Path, command: list, directory: Path) -> Path:
    tree = directory / "tree"
    (tree / "modules").mkdir(parents=True)
    [modules] = (debian / "usr/lib/modules").iterdir()
    lines = [line.replace(":", "").split() for line in (modules / "modules.dep").read_text().splitlines()]
    needs = {Path(files[0]).name.split(".")[0]: files[::-1] for files in lines}
    for place, file in enumerate(dict.fromkeys(file for name in MODULES for file in needs[name])):
        (tree / f"modules/{place:02}.ko").write_bytes(lzma.decompress((modules / file).read_bytes()))
    shutil.copy(debian / "usr/bin/busybox", tree)
    (tree / "init").write_text(INIT.format(command=shlex.join(map(str, command))))
    (tree / "init").chmod(0o755)
    subprocess.run("find . | cpio --quiet --create --format=newc >../initrd", shell=True, cwd=tree, check=True)
    return directory / "initrd"


def test_sctp_with_an_independent_peer(output, tmp_path):
    variables = [f"PYTHONPATH={ROOT}/tests:{ROOT}/tests/amqp10", f"PILLARBOX_BIN={program('pillarbox').parent}"]
    command = ["/usr/bin/env", "TMPDIR=/dev/shm", *variables, sys.executable, Path(__file__).with_name("sctp_peer.py")]
    qemu = ["qemu-system-x86_64", *accelerator(), "-m", "768", "-nic", "none", "-nographic", "-no-reboot"]
    qemu += ["-kernel", output / "build/boot/vmlinuz", "-append", "console=ttyS0 quiet panic=-1"]
    qemu += ["-initrd", make_initramfs(output / "build/debian", command, tmp_path)]
    qemu += ["-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"]
    result = subprocess.run(qemu, stdin=subprocess.DEVNULL, capture_output=True, timeout=BOOT_TIMEOUT * 2)
    assert b"SCTP works" in result.stdout, (result.stdout + result.stderr).decode(errors="replace")

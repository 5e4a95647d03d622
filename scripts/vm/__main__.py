"""`make run`, `make start` and `make stop`: the appliance in a virtual machine that lives in run/."""

import argparse
import os
import signal
import sys
import time

from . import provision
from .disk import copy_image, replace_system
from .guest import BOTH, CONSUMER, HTTPS, PRODUCER, SNMP, SSH, Disk, Guest, Nic
from .host import OUTPUT, REPOSITORY, VmError, accelerator

RUN = REPOSITORY / "run"
PORTS = {SSH: 2222, SNMP: 1161, PRODUCER: 5673, CONSUMER: 5674, BOTH: 5671, HTTPS: 15671}
DISK_MIB = 8192
BOOT_TIMEOUT = 600

HOW_TO_CONNECT = """
Pillarbox is running.

  Producers   amqps://admin@localhost:5673    password in run/admin-password, CA in run/ca.pem
  Consumers   amqps://admin@localhost:5674
  By hand     openssl s_client -quiet -CAfile run/ca.pem -cert run/client.pem -key run/client.key localhost:5674
  Shell       ssh -F run/ssh_config pillarbox
  Stats       curl --cacert run/ca.pem -u "admin:$(cat run/admin-password)" https://localhost:15671/stats
  SNMP        SNMPCONFPATH=run snmpwalk localhost:1161 1.3.6.1.2.1.1
"""


def say(text: str) -> None:
    print(f"==> {text}", flush=True)


def prepare_disk(guest: Guest) -> None:
    image, disk, note = OUTPUT / "pillarbox.img", guest.disks[0].path, RUN / "image.sha256"
    checksums = (OUTPUT / "SHA256SUMS").read_text()
    if not disk.exists():
        for stale in ("known_hosts", "snmp.conf"):
            (RUN / stale).unlink(missing_ok=True)
        copy_image(image, disk.with_suffix(".new"), DISK_MIB)
        disk.with_suffix(".new").rename(disk)
    elif not note.exists() or note.read_text() != checksums:
        say("The image has changed: putting it on run/disk.img, and keeping the data")
        replace_system(image, disk)
    note.write_text(checksums)


def boot(guest: Guest) -> None:
    RUN.mkdir(mode=0o700, exist_ok=True)
    prepare_disk(guest)
    guest.credentials = {f"ssh.authorized_keys.{user}": guest.key(user) for user in ("admin", "monitor")}
    how = "with KVM" if "kvm" in accelerator() else "under emulation, as KVM does not work here: allow a minute"
    say(f"Booting {how}. The console is in run/console.log")
    started = time.monotonic()
    guest.start()
    guest.wait_until_ready(BOOT_TIMEOUT)
    say(f"Ready after {time.monotonic() - started:.0f} s")


def start(guest: Guest) -> None:
    was_running = guest.pid() is not None
    try:
        if was_running:
            say("The appliance is already running. A new image takes effect after `make stop`")
        else:
            boot(guest)
        provision.fetch_credentials(guest)
        if not (RUN / "snmp.conf").exists():
            provision.add_snmp_user(guest)
        provision.wait_for_agent(guest)
        say(f"A message went in at port 5673 and came out at 5674: {provision.pass_a_message(guest)}")
    except BaseException:
        if not was_running:
            guest.stop(timeout=10)
        raise
    print(HOW_TO_CONNECT, flush=True)


def run(guest: Guest) -> None:
    start(guest)
    print("Ctrl-C stops it. Its data stays in run/.", flush=True)
    try:
        while guest.pid():
            time.sleep(0.5)
    except KeyboardInterrupt:
        stop(guest)


def stop(guest: Guest) -> None:
    running = guest.pid() is not None
    guest.stop()
    say("The appliance has stopped" if running else "The appliance is not running")


def main() -> int:
    actions = {"run": run, "start": start, "stop": stop}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    action = actions[parser.parse_args().action]
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    memory_mib = int(os.environ.get("MEMORY_MIB", 1024))
    try:
        action(Guest(RUN, [Disk(RUN / "disk.img")], [Nic(PORTS)], memory_mib=memory_mib))
    except (VmError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Two images and a witness on a network of their own, with the floating address."""

import json
import os
import socket
import subprocess
import sys

from box import ESP_OFFSET, eventually, put_settings
from support.definitions import PASSWORD, USER
from support.system import HOST, ROOT, free_port
from vm import provision

FLOATING = "192.0.2.100"
SETTINGS = """
hostname = "{name}"
ssh.admin_keys = ["{key}"]

[[interface]]
name = "enp0s10"
roles = ["management"]

[[interface]]
name = "enp0s11"
roles = ["messaging", "replication"]
addresses = ["{address}/24"]
"""


class Wire:
    """Runs `wire.py`."""

    def __init__(self):
        self.ports = [free_port(socket.SOCK_DGRAM) for _ in range(3)]
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as hub:
            hub.bind((HOST, 0))
            self.hub_port = hub.getsockname()[1]
            arguments = [ROOT / "tests/appliance/wire.py", *map(str, [hub.fileno(), *self.ports])]
            self.process = subprocess.Popen(
                ["unshare", "-rn", sys.executable, *arguments],
                env={**os.environ, "PYTHONPATH": f"{ROOT}/tests:{ROOT}/scripts"},
                pass_fds=[hub.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )

    def card(self, number):
        ends = f"udp={HOST}:{self.hub_port},localaddr={HOST}:{self.ports[number]}"
        device = f"virtio-net-pci,netdev=wire,addr=b,mac=52:54:00:00:01:0{number},romfile="
        return ["-netdev", f"socket,id=wire,{ends}", "-device", device]

    def clients(self, command="look"):
        print(command, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def wait_for_confirms(self):
        before = self.clients()["confirmed"]
        eventually(lambda: self.clients()["confirmed"] > before + 200)


def cluster_of(box):
    return json.loads(box.ssh("pillarctl --json cluster status"))


def is_whole(box):
    return sum(member["voter"] and member["in_step"] for member in cluster_of(box)["members"]) == 3


def holders(*boxes):
    return [box for box in boxes if f" {FLOATING}/" in box.ssh("ip -o address")]


def form_cluster(make_box, wire, **options):
    """Gives the active, the standby and the witness."""
    a, b, witness = boxes = [make_box(qemu_arguments=wire.card(number), **options) for number in range(3)]
    for number, (name, box) in enumerate(zip(("a", "b", "witness"), boxes, strict=True), start=1):
        settings = SETTINGS.format(name=name, key=box.key("admin"), address=f"192.0.2.{number}")
        put_settings(f"{box.disks[0].path}@@{ESP_OFFSET}", settings.encode())
        box.boot()

    a.ssh(f"pillarctl user add {USER} --password-stdin", stdin=PASSWORD)
    a.ssh(f"pillarctl permission set {USER} '.*' '.*' '.*'")
    provision.fetch_credentials(a)
    a.ssh(f"pillarctl cluster init --address 192.0.2.1 --floating-address {FLOATING}")
    for box, role in ((b, "--address 192.0.2.2"), (witness, "--address 192.0.2.3 --witness")):
        box.ssh(f"pillarctl cluster join --token-stdin {role}", stdin=a.ssh("pillarctl cluster invite"))
    eventually(lambda: is_whole(a) and holders(*boxes) == [a])
    return boxes

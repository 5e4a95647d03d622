"""An SCTP listener on the booted appliance: its module, its unit's restrictions and its firewall."""

import subprocess

from amqp10 import proton_client
from box import eventually
from vm import provision
from vm.guest import BOTH

# The first listener is there to open its port in the firewall, for the bridge on the box's outer address.
SETTINGS = """
ssh.admin_keys = ["{key}"]
broker.listener = [
    {{ role = "both", address = "127.0.0.1:5671" }},
    {{ role = "both", address = "0.0.0.0:5672", transport = "sctp" }},
]
"""
BRIDGE = "timeout 600 pillarbox bridge --listen tcp://10.0.2.15:5671 --to sctp://127.0.0.1:5672 2>&1"


def test_proton_reaches_an_sctp_listener_through_the_bridge(box):
    assert "sctp" not in box.ssh("pillarctl status; cat /proc/modules")
    provision.fetch_credentials(box)
    box.ssh("pillarctl config apply -", stdin=SETTINGS.format(key=box.key("admin")))
    eventually(lambda: "unencrypted" in box.try_ssh("pillarctl status").stdout, 120)
    box.ssh("pillarctl queue declare jobs")
    with subprocess.Popen(box.ssh_command(BRIDGE), stdout=subprocess.PIPE, text=True) as bridge:
        try:
            assert "bridging" in bridge.stdout.readline()
            login = {"user": "admin", "password": (box.directory / "admin-password").read_text().strip()}
            connection = proton_client.proton.utils.BlockingConnection(f"127.0.0.1:{box.ports[BOTH]}", 60, **login)
            proton_client.send(connection, "jobs", "over SCTP")
            assert connection.create_receiver("jobs").receive().body == "over SCTP"
            assert '"port": 5672' in box.ssh("pillarctl --json connection list")
            connection.close()
        finally:
            bridge.terminate()

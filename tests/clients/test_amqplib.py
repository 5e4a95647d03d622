"""Node's amqplib, over TLS, on the separate ports."""

import os
import subprocess
from pathlib import Path

from support.broker import ROLES

NODE = Path(__file__).parent / "node"


def test_amqplib(tls_server):
    # TLS names the server by host name, never by address.
    urls = {f"{role.upper()}_URL": tls_server.url(role).replace("127.0.0.1", "localhost") for role in ROLES}
    env = os.environ | urls | {"NODE_EXTRA_CA_CERTS": str(tls_server.ca)}
    command = ["node", "--dns-result-order=ipv4first", "--test-reporter=tap", "amqplib.test.js"]
    result = subprocess.run(command, cwd=NODE, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0 and "# fail 0" in result.stdout, result.stdout + result.stderr

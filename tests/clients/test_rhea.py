"""Node's rhea, over TLS, on the separate ports."""

import os
import subprocess
from pathlib import Path

import pytest
from support.broker import ROLES

RHEA = Path(__file__).parent / "rhea"


@pytest.mark.pillarbox_only
def test_rhea(tls_server):
    subprocess.run(["npm", "ci", "--prefer-offline", "--no-audit", "--no-fund"], cwd=RHEA, check=True)
    urls = {f"{role.upper()}_URL": tls_server.url(role) for role in ROLES}
    env = os.environ | urls | {"NODE_EXTRA_CA_CERTS": str(tls_server.ca)}
    command = ["node", "--test-reporter=tap", "rhea.test.js"]
    result = subprocess.run(command, cwd=RHEA, env=env, capture_output=True, text=True, timeout=110)
    assert result.returncode == 0 and "# fail 0" in result.stdout, result.stdout + result.stderr

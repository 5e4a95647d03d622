"""The .deb in a clean Debian 13 that runs under its own systemd, with no network but loopback."""

import os
import shutil
import subprocess

import pytest
from support.system import ROOT

pytestmark = pytest.mark.timeout(900)
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]

STORY = r"""#!/bin/sh -ex
exec >/story/log 2>&1
tls="-quiet -CAfile /var/lib/pillarbox/tls/ca.pem -cert /var/lib/pillarbox/tls/admin.pem"
tls="$tls -key /var/lib/pillarbox/tls/admin.key"
text() { printf "$2" | timeout 3 openssl s_client $tls -connect 127.0.0.1:$1 || true; }

dpkg --install /story/pillarbox.deb
systemctl is-active pillarbox pillarbox-mgmt
pillarctl queue declare inbox
curl -sSf --cacert /var/lib/pillarbox/tls/ca.pem -u "admin:$(cat /var/lib/pillarbox/admin-password)" \
    -d kept https://localhost:5673/queues/inbox
# The agent fetches its certificate from the broker.
curl -sSf --retry 10 --retry-all-errors --insecure https://localhost:15671/readyz
dpkg --install /story/pillarbox.deb
pillarctl queue list
text 5674 'SUBSCRIBE inbox\n'
dpkg --purge pillarbox
systemctl is-active pillarbox || ls -d /var/lib/pillarbox/journal
echo "the story is over"
"""


def test_it_installs_serves_upgrades_and_leaves_its_data(deb, tmp_path):
    root, story = tmp_path / "root", tmp_path / "story"
    story.mkdir()
    shutil.copy(deb, story / "pillarbox.deb")
    (story / "run").write_text(STORY)
    (story / "run").chmod(0o755)
    mirror = subprocess.check_output(["bash", "-c", ". scripts/lib.sh; debian_mirror Debian"], cwd=ROOT, text=True)
    bootstrap = ["mmdebstrap", "--quiet", "--variant=minbase", "--include=systemd,openssl,curl", "trixie", root]
    boot = ["systemd-nspawn", "--quiet", "--boot", "--private-network", "--register=no", "--keep-unit", "-D", root]
    story_then_halt = [f"--bind={story}:/story", "--console=read-only", "systemd.run=/story/run"]
    try:
        subprocess.run([*AS_ROOT, *bootstrap, *mirror.split()], check=True)
        subprocess.run([*AS_ROOT, *boot, *story_then_halt], timeout=300)
    finally:
        subprocess.run([*AS_ROOT, "rm", "-rf", "--one-file-system", root], check=True)
    log = (story / "log").read_text()
    assert "the story is over" in log and " 4 kept" in log, log

"""Restoring a backup over SSH, as docs/operate/appliance.md gives it."""

import subprocess


def pillarctl(box, arguments, content=b""):
    return subprocess.run(box.ssh_command(f"pillarctl {arguments}"), input=content, capture_output=True, timeout=300)


def test_a_backup_replaces_the_data_and_a_bad_one_changes_nothing(box):
    box.store_backlog()
    backup = pillarctl(box, "backup -").stdout
    box.ssh("pillarctl --yes queue delete backlog && pillarctl queue declare later")

    assert b"--yes" in pillarctl(box, "system restore -", backup).stderr
    for damaged in (b"", backup[:-100], backup[:-100] + bytes(100)):
        refused = pillarctl(box, "system restore --yes -", damaged)
        assert refused.returncode and b"Restarting" not in refused.stderr, refused.stderr
    assert "later" in box.ssh("pillarctl queue list")

    restored = pillarctl(box, "system restore --yes -", backup)
    assert restored.returncode == 0, restored.stderr
    box.assert_backlog()
    assert "later" not in box.ssh("pillarctl queue list")

"""Signed updates. The tests share one box with a backlog, and each starts from whatever slot the last one left."""

import os
import re
import subprocess

import pytest
from box import MIB, SLOT_A_OFFSET, build_image
from updating import install, root_hash, settled, update


def variant(tmp_path_factory, path, text):
    """An update whose root has one more file."""
    directory = tmp_path_factory.mktemp("update")
    file = directory / "overlay" / path
    file.parent.mkdir(parents=True)
    file.write_text(text)
    return build_image(directory / "output", EXTRA_OVERLAY=directory / "overlay") / "pillarbox.update"


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return variant(tmp_path_factory, "usr/share/newer", "newer\n")


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    unit = "[Service]\nExecStart=\nExecStart=/usr/bin/false\n"
    return variant(tmp_path_factory, "etc/systemd/system/pillarbox.service.d/broken.conf", unit)


@pytest.fixture(scope="module")
def box(box, good, broken):
    box.store_backlog()
    return box


def test_an_update_signed_with_another_key_is_refused(box, good, tmp_path):
    files = ["manifest", "manifest.sig", "root.img", "boot.img"]
    script = f"""
        tar -xf {good} && rm manifest.sig && ssh-keygen -q -t ed25519 -N '' -f key &&
        ssh-keygen -q -Y sign -f key -n pillarbox-update manifest && tar --format=ustar -c {" ".join(files)}"""
    forged = subprocess.run(script, shell=True, cwd=tmp_path, check=True, capture_output=True).stdout
    code, said = update(box, forged)
    assert code and "not signed with the key that this box trusts" in said
    assert "Writing" not in said


def test_a_good_update_stays_with_its_backlog_and_can_be_rolled_back(box, good):
    before, machine_id = box.status(), box.ssh("cat /etc/machine-id")
    assert "no earlier version" in box.refusal("pillarctl system rollback")

    box.wait_for_boots(lambda: install(box, good))
    status = settled(box)
    assert (status["slot"], status["root_hash"], status["notices"]) == ("b", root_hash(good), [])
    assert box.ssh("cat /usr/share/newer /etc/machine-id") == "newer\n" + machine_id
    box.assert_backlog()

    box.cut_power()
    assert box.boot().status()["root_hash"] == root_hash(good)

    box.reboot_by("pillarctl system rollback")
    assert settled(box) == before
    box.assert_backlog()


def test_a_damaged_update_is_never_booted(box, good):
    content = bytearray(good.read_bytes())
    content[20 * MIB] ^= 1
    code, said = update(box, content)
    assert code and "root.img is damaged" in said
    assert "no earlier version" in box.refusal("pillarctl system rollback")


def test_a_version_whose_broker_fails_is_left_by_itself(box, broken):
    before = box.status()
    box.wait_for_boots(lambda: install(box, broken), boots=2)
    status = box.status()
    assert (status["slot"], status["root_hash"]) == (before["slot"], before["root_hash"])
    assert "went back. The cause: the broker failed 3 times" in status["notices"][0]
    box.assert_backlog()


def test_a_power_cut_while_writing_leaves_the_old_version(box, good):
    before = box.status()["root_hash"]
    command = box.ssh_command("pillarctl system update -")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as ssh:
        content = good.read_bytes()
        ssh.stdin.write(content[: len(content) * 2 // 3])
        assert any(line == b"40%\n" for line in ssh.stderr)
        box.cut_power()
    assert box.boot().status()["root_hash"] == before
    box.assert_backlog()


def test_a_changed_root_block_is_detected_and_the_other_slot_boots(box, good):
    before = box.status()
    install(box, good, "--no-reboot")
    box.stop()
    idle_slot = SLOT_A_OFFSET + (512 * MIB if before["slot"] == "a" else 0)
    with box.disks[0].path.open("r+b") as disk:
        # The time stamp in the first block: squashfs itself would not mind it.
        os.pwrite(disk.fileno(), b"\xff", idle_slot + 8)
    status = box.boot().status()
    assert "dm-verity device corrupted" in box.console()
    assert status["root_hash"] == before["root_hash"]
    assert "went back" in status["notices"][0]
    box.assert_backlog()


def test_the_broker_is_held_to_its_format_just_while_on_trial(box, broken, tmp_path_factory):
    look = "/usr/bin/bash -c 'test -e /var/lib/pillarbox/keep-format && echo format=kept || echo format=free'"
    unit = f"[Service]\nExecStartPre={look}\nExecStopPost={look}\n"
    looking = variant(tmp_path_factory, "etc/systemd/system/pillarbox.service.d/look.conf", unit)

    def seen(boot):
        return re.findall(r"^format=(\w+)$", box.ssh(f"journalctl --boot={boot} --output=cat"), re.MULTILINE)

    box.wait_for_boots(lambda: install(box, looking))
    settled(box)
    # A trial that fails leaves the file to the version before.
    box.wait_for_boots(lambda: install(box, broken), boots=2)
    assert (seen(-2), seen(0)) == (["kept", "free"], ["free"])
    box.assert_backlog()

"""Installs updates on a guest."""

import subprocess

from box import BOOT_TIMEOUT, eventually


def update(box, content, options=""):
    command = box.ssh_command(f"pillarctl system update {options} -")
    result = subprocess.run(command, input=content, capture_output=True)
    return result.returncode, result.stderr.decode()


def install(box, bundle, options=""):
    code, said = update(box, bundle.read_bytes(), options)
    assert code == 0 and "100%" in said, said


def root_hash(bundle):
    return (bundle.parent / "root-hash").read_text().strip()


def settled(box):
    return eventually(lambda: not (status := box.status())["on_trial"] and status, BOOT_TIMEOUT)

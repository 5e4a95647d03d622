"""What is in the .deb."""

import gzip
import subprocess

import pytest
from support.system import ROOT

PROGRAMS = ["pillarbox", "pillarbox-mgmt", "pillarctl", "pillarbox-perf"]


@pytest.fixture(scope="module")
def files(deb, tmp_path_factory):
    files = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["dpkg-deb", "--extract", deb, files], check=True)
    return files


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_comes_with_its_man_page_and_completions(files, program):
    assert subprocess.check_output([files / "usr/bin" / program, "--version"], text=True).startswith(program + " ")
    assert f".TH {program} 1" in gzip.decompress((files / f"usr/share/man/man1/{program}.1.gz").read_bytes()).decode()
    script = f"source {files}/usr/share/bash-completion/completions/{program}; complete -p {program}"
    assert subprocess.check_output(["bash", "-c", script], text=True).endswith(f" {program}\n")


def test_subcommands_have_pages_too(files):
    assert (files / "usr/share/man/man1/pillarctl-queue-purge.1.gz").exists()


def test_the_units_and_the_mib_are_those_of_the_image(files):
    for unit in (ROOT / "systemd").glob("*.service"):
        assert (files / "usr/lib/systemd/system" / unit.name).read_text() == unit.read_text()
    assert (files / "usr/share/snmp/mibs/PILLARBOX-MIB.txt").exists()


def test_the_configs_pass_their_checks(files):
    for program, check in [("pillarbox", "check"), ("pillarbox-mgmt", "--check")]:
        command = [files / "usr/bin" / program, check, "--config", files / f"etc/pillarbox/{program}.toml"]
        assert subprocess.run(command).returncode == 0

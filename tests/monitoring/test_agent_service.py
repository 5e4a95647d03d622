"""The agent as a service: its config, and what it tells systemd."""

import socket
import subprocess

import pytest
from monitoring.netsnmp import USER
from support.system import program


def check(tmp_path, text):
    (tmp_path / "mgmt.toml").write_bytes(text.encode())
    command = [program("pillarbox-mgmt"), "--check", "--config", "mgmt.toml"]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)


@pytest.mark.parametrize("text", ["", "\ufeff\r\n[snmp]\r\n\r\n" + USER.toml.replace("\n", "\r\n")])
def test_a_good_config_passes(tmp_path, text):
    assert check(tmp_path, text).returncode == 0


@pytest.mark.parametrize(
    "text, error",
    [
        ('[snmp]\ncomunity = "x"', "line 2: unknown key `comunity`: did you mean `community`?"),
        ('[http]\n\naddress = "15671"', "line 3: invalid socket address"),
        ('[http]\nkey = "k.pem"', "line 2: `key` needs a `certificate`"),
        ('[snmp]\ncommunity = ""', "line 2: a community must be 1 to 255 bytes long"),
        ("\n" + USER.toml.replace('auth = "sha256"', 'auth = "md5"'), "line 4: unknown value `md5`: expected one of"),
        ("\n" + USER.toml.replace(USER.auth_password, "hunter2"), "line 2: the authentication password must be 8 to"),
        (USER.toml.replace(f'"{USER.auth_password}"', "20250607"), "line 4: a password must be a string, in quotes"),
        (USER.toml * 2, "line 7: an earlier entry has the same name or address"),
        ('[[snmp.target]]\naddress = "nms"\nuser = "nobody"', "line 1: there is no SNMP user `nobody`"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_config_gives_the_line_and_the_cause(tmp_path, text, error):
    result = check(tmp_path, text)
    assert result.returncode == 2 and f"mgmt.toml, {error}" in result.stderr
    assert "hunter2" not in result.stderr and "20250607" not in result.stderr


def test_systemd_hears_ready_then_the_watchdog_then_stopping(make_agent, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("notify") / "socket")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(path)
        systemd.settimeout(20)
        with_own_pid = ["sh", "-c", 'WATCHDOG_PID=$$ exec "$@"', "sh"]
        agent = make_agent(env={"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "400000"}, wrapper=with_own_pid)
        assert [systemd.recv(100).strip() for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        agent.process.terminate()
        while (message := systemd.recv(100).strip()) == b"WATCHDOG=1":
            pass
        assert (message, agent.process.wait(10)) == (b"STOPPING=1", 0)


def test_a_second_agent_cannot_share_the_state(make_agent):
    result = subprocess.run(make_agent().command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1 and "another agent" in result.stderr

"""The daemons as processes: their sandbox, their units, their secrets, and what a panic does."""

import os
import re
import signal
import subprocess
import tempfile
import tomllib
from pathlib import Path

import pytest
from hardening_pki import Pki
from monitoring.agent import Agent
from support.amqp import RawConnection
from support.broker import Broker
from support.definitions import PASSWORD
from support.system import ROOT, accepts, program, wait_until
from support.text import TextClient
from support.threads import frozen, threads


@pytest.fixture
def make_agent(tmp_path):
    agents = []

    def make(broker, **options):
        agents.append(Agent(tmp_path / "agent", broker, **options))
        return agents[-1].start()

    yield make
    for agent in agents:
        agent.kill()


def filters(pid):
    return {(int(thread["Seccomp_filters"]), thread["NoNewPrivs"]) for thread in threads(pid)}


def test_every_thread_of_both_daemons_is_filtered(tls_broker, make_agent):
    [(inherited, _)] = filters(os.getpid())
    tls_broker.text().close()
    agent = make_agent(tls_broker)
    assert filters(tls_broker.pid) == filters(agent.process.pid) == {(inherited + 1, "1")}
    for log in (tls_broker.log, agent.log):
        assert "seccomp is on" in log and "Landlock is on" in log
        assert ("running as root" in log) == (os.geteuid() == 0)


@pytest.mark.parametrize("mode", ["on", "log", "off"])
def test_a_folder_that_the_config_did_not_name_at_the_start_is_out_of_reach(make_broker, tmp_path, mode):
    broker = make_broker(config=f'sandbox = "{mode}"\n[tls]')
    config = broker.config_file.read_text()
    broker.config_file.write_text(config.replace("[tls]", f'[tls]\nclient_ca = "{Pki(tmp_path)["root.pem"]}"'))
    result = broker.ctl("reload", check=False)
    assert result.returncode == (mode == "on")
    assert bool(re.search("Permission denied.*the sandbox needs a restart", result.stderr)) == (mode == "on")
    broker.restart().ctl("reload")


def test_a_kernel_with_neither_feature_gets_a_warning_and_a_working_broker(make_broker):
    calls = "seccomp,landlock_create_ruleset"
    lacking = ["strace", "--daemonize", "-o", "/dev/null", f"--trace={calls}", f"--inject={calls}:error=ENOSYS"]
    broker = make_broker(wrapper=lacking)
    assert "has no Landlock" in broker.log and "cannot apply seccomp" in broker.log
    broker.text().close()


def test_the_sandbox_denies_nothing_that_a_day_s_work_needs(make_broker, make_agent, tmp_path):
    def traced(name):
        # The C library tries clone3 first, and then does without.
        return ["strace", "--daemonize", "-f", "--failed-only", "--trace=!clone3", "-o", str(tmp_path / name)]

    broker = make_broker(tls=True, wrapper=traced("broker.trace"))
    agent = make_agent(broker, wrapper=traced("agent.trace"))
    with broker.text() as client:
        for command in ("CREATE_QUEUE q DURABLE", "CREATE_BINDING q *", "MESSAGE k 1 x", "DELETE_QUEUE q"):
            assert not client.command(command).startswith("ERROR")
    for command in (["backup", tmp_path / "backup"], ["cert", "issue", "app", tmp_path], ["reload"], ["status"]):
        broker.ctl(*command)
    assert agent.fetch("/metrics").status == 200
    assert agent.manager.run("snmpbulkwalk", ".1.3.6.1", options=["-t30", "-Cr200"]).stdout
    assert broker.stop() == 0
    for name in ("broker.trace", "agent.trace"):
        failures = (tmp_path / name).read_text().splitlines()
        assert failures and [line for line in failures if "ENOSYS" in line] == []


def test_handshakes_and_password_checks_give_way_to_the_threads_that_deliver(tls_broker):
    with tls_broker.text(login=False) as client:
        assert client.command("LOGIN nobody guess").startswith("ERROR")
    own = os.getpriority(os.PRIO_PROCESS, 0)
    niceness = [(thread["Name"], thread["Nice"]) for thread in threads(tls_broker.pid)]
    assert ("connections", own) in niceness and ("handshakes", max(own, 10)) in niceness


def test_deliveries_go_on_while_every_handshake_is_stuck(tls_broker):
    with tls_broker.text() as client, frozen(tls_broker, "handshakes"):
        with pytest.raises(TimeoutError):
            TextClient(tls_broker.ports["both"], tls_broker.tls_context(), timeout=0.5)
        for command in ("CREATE_QUEUE q", "CREATE_BINDING q *", "MESSAGE k 1 x"):
            client.command(command)
        client.send("SUBSCRIBE q")
        assert client.delivery().data == b"x"


def test_a_panic_on_one_worker_ends_the_process_and_loses_nothing():
    """The runtime panics if the kernel gives it an error that cannot happen."""
    with tempfile.TemporaryDirectory(prefix="pillarbox-") as folder, Broker(Path(folder)) as broker:
        with broker.text() as client:
            for command in ("CREATE_QUEUE q DURABLE", "CREATE_BINDING q *", "MESSAGE k 4 kept"):
                assert not client.command(command).startswith("ERROR")
            workers = [f"--attach={thread['Pid']}" for thread in threads(broker.pid) if thread["Name"] == "connections"]
            with subprocess.Popen(["strace", "-o", "/dev/null", "--inject=/^epoll_p?wait$:error=EBADF", *workers]):
                try:
                    # Each new client makes a worker wait again.
                    wait_until(lambda: not accepts(broker.ports["both"]) and not broker.running, "the abort")
                finally:
                    broker.kill()
        assert broker.process.returncode == -signal.SIGABRT and re.search("'connections'.*panicked", broker.log)
        with broker.start().text() as client:
            client.send("SUBSCRIBE q")
            assert client.delivery().data == b"kept"


def test_no_crate_may_use_unsafe():
    workspace = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]
    assert workspace["lints"]["rust"]["unsafe_code"] == "forbid"
    for member in workspace["members"]:
        assert tomllib.loads((ROOT / member / "Cargo.toml").read_text())["lints"] == {"workspace": True}, member


def test_secrets_are_in_no_log_or_reply_and_no_file_is_open_to_others(make_broker, make_agent, tmp_path):
    verbose = {**os.environ, "PILLARBOX_LOG": "trace"}
    broker = make_broker(tls=True, env=verbose, wrapper=["sh", "-c", 'umask 0 && exec "$@"', "sh"])
    agent = make_agent(broker, env=verbose, snmp='community = "secret-in-config"')
    said = [broker.ctl("user", "add", "alice", "--password-stdin", stdin="secret-of-alice\n")]
    said.append(broker.ctl("snmp", "user", "add", "watcher", "--password-stdin", stdin="secret-auth\nsecret-privacy\n"))
    said.append(broker.ctl("cert", "request", "mq.example"))
    pki = Pki(tmp_path)
    installed, other = pki.issue("server", "server"), pki.issue("other", "server")
    for line in ("LOGIN alice secret-guess", "LOGIN alice secret-of-alice", "LOGIN alice secret with spaces in-it"):
        with broker.text(login=False) as client:
            assert "secret" not in client.command(line)
    for response in ("\0alice\0secret-guess", "secret-malformed"):
        with RawConnection(broker) as client:
            client.log_in(response)
            assert "secret" not in client.expect("connection.close")["text"]
    replies = [
        agent.fetch("/stats", ("alice", "secret-guess")).text,
        *(agent.fetch(p).text for p in ("/stats", "/metrics")),
    ]
    with RawConnection(broker).open():
        said.append(broker.ctl("cert", "install", installed[0], other[1], check=False))
        said.append(broker.ctl("cert", "install", *installed))
        lists = ["status", "doctor", "user list", "user show alice", "connection list", "snmp show", "cert list"]
        said += [broker.ctl("--json", *command.split(), check=False) for command in lists]

    own_keys = [*(broker.data_dir / "tls").glob("*.key"), installed[1], other[1]]
    key_lines = [key.read_text().split("PRIVATE KEY-----")[1].split()[1] for key in own_keys]
    everything = "".join([broker.log, agent.log, *replies, *(done.stdout + done.stderr for done in said)])
    for secret in ("secret-", "$argon2", PASSWORD, broker.admin_password, *key_lines):
        assert secret not in everything
    kept = [*broker.data_dir.rglob("*"), *agent.state_dir.rglob("*")]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []
    assert not any(b"secret-of-alice" in path.read_bytes() for path in kept if path.is_file())
    exported = broker.ctl("definitions", "export", "-").stdout
    assert "$argon2id$" in exported and "secret-of-alice" not in exported


def test_pillarctl_has_no_option_that_takes_a_secret():
    script = subprocess.check_output([program("pillarctl"), "completions", "fish"], text=True)
    with_values = set(re.findall(r" -l ([\w-]+) .* -r\b", script))
    assert "vhost" in with_values
    assert [name for name in with_values if re.search("password|secret|community|token", name)] == []

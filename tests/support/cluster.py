"""Runs the members of a cluster."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from support.broker import Broker
from support.certificates import Authority
from support.system import HOST, free_port, wait_until

NAMES = ("a", "b", "c")
# For anything that takes an election. On an idle machine that is two seconds.
PATIENCE = 60


class Member(Broker):
    """A broker that may be a standby, and so have no port open for clients."""

    def __init__(self, directory: Path, address: str = "", **options: Any) -> None:
        super().__init__(directory, **options)
        self.name = directory.name
        self.address = address or f"{HOST}:{free_port()}"

    def start(self, timeout: float = PATIENCE) -> Self:
        assert not self.running, "the member is already running"
        earlier_runs = self.log.count(" is ready")
        command = [*self.wrapper, str(self.program("pillarbox")), "serve", "--config", str(self.config_file)]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.env)
        wait_until(lambda: self.log.count(" is ready") > earlier_runs or not self.running, "the member", timeout)
        assert self.running, self.log
        return self

    def signal(self, number: signal.Signals) -> None:
        assert self.process, "the member was never started"
        self.process.send_signal(number)
        if number == signal.SIGSTOP:
            # Its threads run on until one of them has seen the signal.
            os.waitpid(self.process.pid, os.WUNTRACED)

    def wipe(self) -> None:
        self.kill()
        shutil.rmtree(self.data_dir)

    def cluster(self) -> dict[str, Any]:
        """Empty while it cannot be asked."""
        result = self.ctl("--json", "cluster", "status", check=False)
        return (json.loads(result.stdout) if result.returncode == 0 else None) or {}

    def alarms(self) -> dict[str, str]:
        return {alarm["kind"]: alarm["detail"] for alarm in self.ctl_json("status")["alarms"]}


def active(members: Sequence[Member], in_step: int = 0, timeout: float = PATIENCE) -> Member:
    """Waits until one of `members` serves, with that many voters in step, itself included."""

    def serves(member: Member) -> bool:
        status = member.cluster()
        voters = sum(other["in_step"] and other["voter"] for other in status.get("members", []))
        return status.get("role") == "active" and voters >= in_step

    found = wait_until(lambda: next(filter(serves, members), None), "an active", timeout)
    assert found
    return found


def whole(members: Sequence[Member], timeout: float = PATIENCE) -> Member:
    """Waits until every member is in step and votes, and gives the active."""
    leader = active(members, len(members), timeout)
    wait_until(lambda: all(member.cluster()["role"] != "joining" for member in members), "every vote", timeout)
    return leader


def identity(member: Member) -> tuple[str, ...]:
    """The options of `cluster init` and `cluster join`."""
    return "--name", member.name, "--address", member.address


def join(member: Member, token: str, *options: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    return member.ctl("cluster", "join", *identity(member), "--token-stdin", *options, stdin=token, check=check)


class Cluster:
    """Three members that a config names, with certificates from one authority. `c` is the witness, if there is one.

    `settings` and `config` are TOML for `[cluster]` and for further tables.
    """

    def __init__(
        self,
        directory: Path,
        *,
        witness: bool = True,
        settings: str = "",
        config: str = "",
        addresses: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.authority = Authority(directory / "tls", days=365)
        addresses = addresses or {name: f"{HOST}:{free_port()}" for name in NAMES}
        listed = ", ".join(f'{name} = "{address}"' for name, address in addresses.items())
        self.members = []
        for name, address in addresses.items():
            certificate, key = self.authority.issue(name)
            tls = f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"\nclient_ca = "{self.authority.ca}"'
            table = f'[cluster]\nname = "{name}"\nmembers = {{ {listed} }}\n' + 'witness = "c"\n' * witness + settings
            member = Member(directory / name, address, config=f"{config}\n{tls}\n{table}", **options)
            member.ca = self.authority.ca
            self.members.append(member)
        self.a, self.b, self.c = self.members
        self.brokers = self.members[:2] if witness else self.members

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for member in self.members:
            member.kill()

    def start(self) -> Member:
        """Starts those that are not running, and gives the active once the cluster is whole."""
        for member in self.members:
            if not member.running:
                member.start()
        return whole(self.members)

    def other(self, broker: Member) -> Member:
        return next(member for member in self.brokers if member is not broker)

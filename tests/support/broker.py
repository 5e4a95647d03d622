"""Runs the real `pillarbox` daemon on loopback."""

import json
import signal
import socket
import ssl
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from support.definitions import PASSWORD, USER, Definitions, standard
from support.system import HOST, accepts, free_port, program, wait_until
from support.text import TextClient

ROLES = ("producer", "consumer", "both")


class Broker:
    """A broker with a listener for each role, and the user `app`. It keeps all its files in `directory`.

    `definitions` are added to the standard ones. `config` is TOML that follows the top-level keys, so it may hold
    more of those, and then tables. `listener_config` is TOML for every listener. `wrapper` is a command to run the
    daemon under, and `env` replaces its environment.
    """

    def __init__(
        self,
        directory: Path,
        *,
        tls: bool = False,
        config: str = "",
        listener_config: str = "",
        definitions: Definitions | None = None,
        vhosts: Sequence[str] = ("/",),
        wrapper: Sequence[str] = (),
        env: dict[str, str] | None = None,
    ) -> None:
        self.directory = directory
        self.tls = tls
        self.wrapper = wrapper
        self.env = env
        # Finds its programs. A test of upgrades replaces it.
        self.program: Callable[[str], Path] = program
        self.ports = {role: free_port() for role in ROLES}
        self.data_dir = directory / "data"
        self.config_file = directory / "pillarbox.toml"
        self.definitions_file = directory / "definitions.json"
        self.control_socket = directory / "control.sock"
        self.log_file = directory / "broker.log"
        self.ca = self.data_dir / "tls/ca.pem"
        self.admin_certificate = (self.data_dir / "tls/admin.pem", self.data_dir / "tls/admin.key")
        self.process: subprocess.Popen[bytes] | None = None

        directory.mkdir(parents=True, exist_ok=True)
        self.definitions_file.write_text(json.dumps(standard(definitions, vhosts=vhosts), indent=1))
        lines = ['data_dir = "data"', 'control_socket = "control.sock"', 'definitions = "definitions.json"', config]
        for role, port in self.ports.items():
            lines += ["[[listener]]", f'role = "{role}"', f'address = "{HOST}:{port}"', f"tls = {json.dumps(tls)}"]
            lines.append(listener_config)
        self.config_file.write_text("\n".join(lines) + "\n")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self, timeout: float = 30) -> Self:
        """Starts the daemon, on the data of any earlier run, and waits until every port accepts."""
        assert not self.running, "the broker is already running"
        command = [*self.wrapper, str(self.program("pillarbox")), "serve", "--config", str(self.config_file)]
        with self.log_file.open("ab") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.env)
        self.process = process

        def ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"the broker exited with status {process.returncode}:\n{self.log}")
            with socket.socket(socket.AF_UNIX) as control:
                listens = control.connect_ex(str(self.control_socket)) == 0
            return listens and all(map(accepts, self.ports.values()))

        try:
            wait_until(ready, "the broker's ports", timeout)
        except BaseException:
            self.kill()
            raise
        return self

    def open_sockets(self) -> int:
        return sum(listener["connections"] for listener in self.ctl_json("status")["listeners"])

    def wait_for_port_checks(self) -> None:
        """Until the connections with which `start` tried the ports have come and gone."""

        def ended() -> bool:
            listeners = self.ctl_json("status")["listeners"]
            return all(own["accepted"] + own["refused"] and not own["connections"] for own in listeners)

        wait_until(ended, "the port checks to end")

    def stop(self, timeout: float = 30) -> int:
        """Sends SIGTERM, and returns the exit status."""
        assert self.process, "the broker was never started"
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(timeout)

    def kill(self) -> None:
        """kill -9, if it is running."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self, *, kill: bool = False) -> Self:
        if kill:
            self.kill()
        else:
            assert self.stop() == 0, self.log
        return self.start()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def pid(self) -> int:
        assert self.process, "the broker was never started"
        return self.process.pid

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    @property
    def admin_password(self) -> str:
        return (self.data_dir / "admin-password").read_text().strip()

    def url(self, role: str = "both", *, user: str = USER, password: str = PASSWORD, vhost: str = "/") -> str:
        """An amqp:// or amqps:// URL."""
        login = f"{quote(user, safe='')}:{quote(password, safe='')}"
        return f"amqp{'s' * self.tls}://{login}@{HOST}:{self.ports[role]}/{quote(vhost, safe='')}"

    def tls_context(self, certificate: tuple[Path, Path] | None = None) -> ssl.SSLContext:
        """Trusts the CA that the broker made, and presents `certificate` (a PEM file and its key) if given."""
        context = ssl.create_default_context(cafile=self.ca)
        if certificate:
            context.load_cert_chain(*certificate)
        return context

    def text(
        self, role: str = "both", *, login: bool = True, certificate: tuple[Path, Path] | None = None
    ) -> TextClient:
        """A text-protocol client, logged in as `app` unless it has a certificate or `login` is false."""
        client = TextClient(self.ports[role], self.tls_context(certificate) if self.tls else None)
        if login and not certificate:
            reply = client.command(f"LOGIN {USER} {PASSWORD}")
            assert reply == "LOGGED_IN", reply
        return client

    def ctl(self, *args: object, check: bool = True, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs `pillarctl`. With `check`, a failure raises, with what it printed."""
        result = subprocess.run(self._ctl_command(args), input=stdin, capture_output=True, text=True, timeout=100)
        if check and result.returncode != 0:
            raise RuntimeError(f"pillarctl {args} exited with {result.returncode}: {result.stdout}{result.stderr}")
        return result

    def ctl_in_background(self, *args: object) -> subprocess.Popen[bytes]:
        """Starts `pillarctl`, and discards what it prints."""
        quiet = subprocess.DEVNULL
        return subprocess.Popen(self._ctl_command(args), stdin=quiet, stdout=quiet, stderr=quiet)

    def _ctl_command(self, args: Sequence[object]) -> list[str]:
        return [str(self.program("pillarctl")), "--socket", str(self.control_socket), *map(str, args)]

    def ctl_json(self, *args: object) -> Any:
        return json.loads(self.ctl("--json", *args).stdout)

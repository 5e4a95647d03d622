"""Runs the real `pillarbox-mgmt` on loopback."""

import base64
import http.client
import json
import os
import socket
import subprocess
from dataclasses import dataclass

from monitoring import netsnmp
from support.definitions import PASSWORD, USER
from support.system import HOST, free_port, program, wait_until

READY = " is ready"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Agent:
    """An agent for `broker`, or for one that is down. `snmp` and `http` are TOML for those tables.

    It serves HTTPS if the broker has TLS.
    """

    def __init__(
        self,
        directory,
        broker=None,
        *,
        snmp="",
        http="",
        users=(netsnmp.USER,),
        tls=None,
        host=HOST,
        wrapper=(),
        env=(),
    ):
        self.broker = broker
        self.wrapper = wrapper
        self.env = {**os.environ, **dict(env)}
        self.tls = bool(broker and broker.tls) if tls is None else tls
        self.http_port = free_port()
        self.snmp_port = free_port(socket.SOCK_DGRAM)
        self.state_dir = directory / "state"
        self.config_file = directory / "mgmt.toml"
        self.log_file = directory / "mgmt.log"
        self.manager = self.manager_with(*netsnmp.USER.flags)
        self.process = None

        directory.mkdir(parents=True, exist_ok=True)
        self.log_file.touch()
        self.config_file.write_text(
            f'control_socket = "{broker.control_socket if broker else "absent.sock"}"\nstate_dir = "state"\n'
            f'[http]\naddress = "{HOST}:{self.http_port}"\ntls = {json.dumps(self.tls)}\n{http}\n'
            f'[snmp]\naddress = "{host}:{self.snmp_port}"\n{snmp}\n' + "".join(user.toml for user in users)
        )

    @property
    def command(self):
        return [*self.wrapper, program("pillarbox-mgmt"), "--config", self.config_file]

    def start(self):
        earlier_runs = self.log.count(READY)
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env)
        wait_until(lambda: self.log.count(READY) > earlier_runs or self.process.poll() is not None, "the agent", 60)
        assert self.process.poll() is None, self.log
        return self

    def restart(self):
        self.process.terminate()
        assert self.process.wait(10) == 0, self.log
        return self.start()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @property
    def log(self):
        return self.log_file.read_text()

    def manager_with(self, *flags):
        return netsnmp.Manager(f"{HOST}:{self.snmp_port}", flags)

    def fetch(self, path, login=(USER, PASSWORD), context=None):
        if self.tls:
            context = context or self.broker.tls_context()
            connection = http.client.HTTPSConnection(HOST, self.http_port, timeout=30, context=context)
        else:
            connection = http.client.HTTPConnection(HOST, self.http_port, timeout=30)
        headers = {"Authorization": "Basic " + base64.b64encode(":".join(login).encode()).decode()} if login else {}
        try:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

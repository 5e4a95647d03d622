"""Net-SNMP's programs, as the manager, the receiver of notifications, and the agent to compare with."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.system import ROOT, wait_until

MIB = ROOT / "mgmt/mibs/PILLARBOX-MIB.txt"
AUTH = {"sha1": "SHA", "sha224": "SHA-224", "sha256": "SHA-256", "sha384": "SHA-384", "sha512": "SHA-512"}
PRIVACY = {"aes128": "AES", "aes192": "AES-192", "aes256": "AES-256"}

_persistent = tempfile.TemporaryDirectory(prefix="pillarbox-snmp-")


@dataclass(frozen=True)
class User:
    auth: str
    privacy: str
    auth_password = "the auth password"
    privacy_password = "the privacy password"

    @property
    def name(self):
        return f"{self.auth}-{self.privacy}"

    @property
    def toml(self):
        keys = ("name", "auth", "auth_password", "privacy", "privacy_password")
        return "[[snmp.user]]\n" + "".join(f'{key} = "{getattr(self, key)}"\n' for key in keys)

    @property
    def flags(self):
        auth = ("-a", AUTH[self.auth], "-A", self.auth_password)
        return ("-v3", "-lauthPriv", "-u", self.name, *auth, "-x", PRIVACY[self.privacy], "-X", self.privacy_password)

    @property
    def definition(self):
        """What follows `createUser`."""
        return f'{self.name} {AUTH[self.auth]} "{self.auth_password}" {PRIVACY[self.privacy]} "{self.privacy_password}"'


USER = User("sha256", "aes128")
EVERY_USER = [User(auth, privacy) for auth in AUTH for privacy in PRIVACY]


@functools.cache
def mib_path():
    """Where ours, Net-SNMP's, and the IETF's base modules are.

    Debian's Net-SNMP leaves out the last, but erlang-snmp has them. It is only unpacked: installing it would bring
    Erlang and a service.
    """
    standard = ROOT / ".tools/mibs"
    if not standard.exists():
        standard.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=standard.parent) as scratch:
            subprocess.run(["apt-get", "-qq", "download", "erlang-snmp"], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), scratch], check=True)
            (found,) = Path(scratch).glob("usr/lib/erlang/lib/snmp-*/mibs")
            (found / "STANDARD-MIB.mib").unlink()  # SNMPv2-MIB's objects again, under other names
            try:
                found.rename(standard)
            except OSError:
                # Another of pytest's workers may have been quicker.
                if not standard.exists():
                    raise
    return f"{MIB.parent}:{standard}:/usr/share/snmp/mibs"


def environment():
    """Keeps the programs away from the host's own configuration and state."""
    folder = _persistent.name
    mibs = {"MIBDIRS": mib_path(), "MIBS": "PILLARBOX-MIB:SNMPv2-MIB"}
    return {**os.environ, **mibs, "SNMPCONFPATH": folder + "/none", "SNMP_PERSISTENT_DIR": folder}


def parse(value):
    """`Gauge32: 5`, `INTEGER: 1` and the like become numbers, and anything else stays as it is."""
    number = re.fullmatch(r"(?:INTEGER: |Gauge32: |Counter\d\d: |)(-?\d+)", value)
    return int(number[1]) if number else value.removeprefix("STRING: ")


@dataclass
class Manager:
    address: str
    flags: tuple

    def run(self, tool, *oids, options=(), check=True):
        command = [tool, "-t", "3", "-r", "1", *self.flags, *options, self.address, *oids]
        result = subprocess.run(command, capture_output=True, text=True, env=environment())
        assert not check or result.returncode == 0, result.stdout[-500:] + result.stderr
        return result

    def variables(self, tool, *oids, options=()):
        """Each variable's numeric name, and its type and value as printed."""
        lines = self.run(tool, *oids, options=("-OnetU", *options)).stdout.splitlines()
        return dict(line.split(" = ", 1) for line in lines if " = " in line and "No more variables" not in line)

    def get(self, oid):
        (value,) = self.variables("snmpget", oid).values()
        return parse(value)

    def walk(self, oid):
        return self.variables("snmpbulkwalk", oid, options=["-Cr50"])

    def table(self, name):
        """The rows as `snmptable` gives them, with short names for the columns, and `index`."""
        output = self.run("snmptable", name, options=["-Cib", "-Cf", "\t", "-OU"]).stdout
        lines = [line.split("\t") for line in output.split("\n") if "\t" in line]
        return [dict(zip(lines[0], map(parse, row), strict=True)) for row in lines[1:]]

    def queues(self):
        return {row["Name"]: row for row in self.table("pbxQueueTable")}


class Daemon:
    """`snmpd` or `snmptrapd`, in the foreground, with no files but its own."""

    def __init__(self, name, directory, config, addresses, options=(), wrapper=()):
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "conf").write_text(config)
        self.log_file = directory / "log"
        self.log_file.write_text("")
        path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") or name
        command = [*wrapper, path, "-f", "-C", "-c", directory / "conf", "-Lf", self.log_file, *options]
        env = {**environment(), "SNMP_PERSISTENT_DIR": str(directory)}
        self.process = subprocess.Popen([*command, ",".join(f"udp:{address}" for address in addresses)], env=env)
        wait_until(lambda: "NET-SNMP version" in self.log or self.process.poll() is not None, name)
        assert self.process.poll() is None, self.log

    @property
    def log(self):
        return self.log_file.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.log[-4000:])


@dataclass
class Notification:
    security: str
    name: str
    objects: dict


class Receiver(Daemon):
    """`snmptrapd`, taking only what is encrypted by one of `users` or has the community `traps`."""

    def __init__(self, directory, addresses, users=(), engine_id=None, wrapper=()):
        lines = ["authCommunity log traps"]
        for user in users:
            # The keys of a trap are made for its sender's engine, and those of an inform for the receiver's.
            lines += [f"createUser {f'-e {engine_id}' if engine_id else ''} {user.definition}"]
            lines += [f"authUser log {user.name} priv"]
        options = ["-n", "-OsQU", "-F", r"EVENT\t%P\t%v\n"]
        super().__init__("snmptrapd", directory, "\n".join(lines) + "\n", addresses, options, wrapper)

    def received(self, name):
        notifications = []
        for line in self.log.split("\n")[:-1]:
            if line.startswith("EVENT\t"):
                _, security, *pairs = line.split("\t")
                objects = {key.split(".")[0]: parse(value) for key, _, value in (p.partition(" = ") for p in pairs)}
                notifications.append(Notification(security, objects["snmpTrapOID"], objects))
        return [notification for notification in notifications if notification.name == name]

    def wait_for(self, name, count=1):
        wait_until(lambda: len(self.received(name)) >= count, f"{count} of {name}", 30)
        return self.received(name)[count - 1].objects

"""An operator's certificate authority, with an intermediate and revocation lists, made with `openssl`."""

import socket
import ssl
import subprocess

from support.system import HOST

KEYS = {
    "p256": "ecparam -name prime256v1 -genkey",
    "p384": "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384",
    "p521": "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-521",
    "ed25519": "genpkey -algorithm ed25519",
    "rsa": "genrsa 2048",
    "rsa-traditional": "genrsa -traditional 2048",
    "weak": "genrsa 1024",
}
CONFIG = """
[ca]
default_ca = own
[own]
database = index.txt
serial = serial.txt
new_certs_dir = .
default_md = sha256
default_days = 30
default_crl_days = 30
unique_subject = no
copy_extensions = copy
policy = anything
[anything]
commonName = supplied
[authority]
basicConstraints = critical,CA:TRUE
keyUsage = critical,keyCertSign,cRLSign
[server]
extendedKeyUsage = serverAuth
subjectAltName = DNS:localhost
[client]
extendedKeyUsage = clientAuth
"""


class Pki:
    """Each certificate is NAME.pem, with its key in NAME.key."""

    def __init__(self, directory):
        self.directory = directory
        (directory / "ca.cnf").write_text(CONFIG)
        (directory / "index.txt").touch()
        (directory / "serial.txt").write_text("01\n")
        self.openssl(f"{KEYS['p256']} -out root.key")
        self.openssl(
            "req -x509 -key root.key -subj /CN=root -addext keyUsage=critical,keyCertSign,cRLSign -out root.pem"
        )
        self.issue("intermediate", "authority", by="root")

    def __getitem__(self, name):
        return self.directory / name

    def openssl(self, command):
        done = subprocess.run(["openssl", *command.split()], cwd=self.directory, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def issue(self, name, kind, *, by="intermediate", key="p256", common_name=None, options=""):
        self[f"{name}.key"].write_text(self.openssl(KEYS[key]))
        self.openssl(f"req -new -key {name}.key -subj /CN={common_name or name} -out {name}.csr")
        self.sign(name, kind, by, options)
        return self[f"{name}.pem"], self[f"{name}.key"]

    def sign(self, name, kind, by="intermediate", options=""):
        """As `openssl ca` does, it writes a description of the certificate before the PEM."""
        self._as(by, f"-batch -extensions {kind} -in {name}.csr -out {name}.pem {options}")

    def issue_version_1(self, name):
        """OpenSSL makes one by default before 3.2, and after that only when asked."""
        self.issue(name, "server")
        usage = subprocess.run(["openssl", "req", "-help"], capture_output=True, text=True).stderr
        if "-x509v1" in usage:
            self.openssl(f"req -x509v1 -config /dev/null -in {name}.csr -key {name}.key -out {name}.pem")
        else:
            self.openssl(f"x509 -req -in {name}.csr -signkey {name}.key -out {name}.pem")
        return self[f"{name}.pem"], self[f"{name}.key"]

    def revoke(self, name, by):
        self._as(by, f"-revoke {name}.pem")
        return self.revocation_list(by)

    def revocation_list(self, by):
        self._as(by, f"-gencrl -out {by}.crl")
        return self[f"{by}.crl"]

    def _as(self, authority, command):
        self.openssl(f"ca -config ca.cnf -cert {authority}.pem -keyfile {authority}.key {command}")


def issue(broker, folder, name="app"):
    broker.ctl("cert", "issue", name, folder)
    certificate = folder / "client.pem", folder / "client.key"
    serial = subprocess.check_output(["openssl", "x509", "-noout", "-serial", "-in", certificate[0]], text=True)
    return certificate, serial.strip().removeprefix("serial=")


def logs_in(broker, certificate):
    try:
        with broker.text(certificate=certificate) as client:
            return client.command("CREATE_QUEUE q") == "QUEUE_CREATED"
    except ssl.SSLError as error:
        return error.reason


def served_name(broker, trusted):
    """The common name that the broker serves, checked against this authority alone."""
    context = ssl.create_default_context(cafile=trusted)
    with socket.create_connection((HOST, broker.ports["both"]), 10) as plain:
        with context.wrap_socket(plain, server_hostname="localhost") as tls:
            return dict(field[0] for field in tls.getpeercert()["subject"])["commonName"]

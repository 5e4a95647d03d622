"""The certificates that sites really have."""

import contextlib
import socket
import ssl
import subprocess
import threading

import pytest
from hardening.hardening_pki import Pki
from links.sites import set_link, wait_for
from support.system import HOST, wait_until

NEW_KEY = "-newkey rsa:2048 -nodes"


def openssl(directory, command):
    subprocess.run(["openssl", *command.split()], cwd=directory, check=True, capture_output=True)


def self_signed(directory, name, options="-subj /CN=rabbit"):
    openssl(directory, f"req -x509 {NEW_KEY} -keyout {name}.key -out {name}.pem {options}")
    return directory / f"{name}.pem", directory / f"{name}.key"


def issued(directory, name, options="", common_name="localhost"):
    """By the authority `ca`, as tutorials do it: of version 1, unless `options` add an extension."""
    (directory / "leaf.cnf").write_text("basicConstraints=CA:FALSE\n")
    openssl(directory, f"req {NEW_KEY} -keyout {name}.key -out {name}.csr -subj /CN={common_name}")
    openssl(directory, f"x509 -req -in {name}.csr -CA ca.pem -CAkey ca.key -CAcreateserial -out {name}.pem {options}")
    return directory / f"{name}.pem", directory / f"{name}.key"


@contextlib.contextmanager
def secured(broker, certificate, version=ssl.TLSVersion.TLSv1_3):
    """A port with OpenSSL and this certificate before the broker's."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.load_cert_chain(*certificate)
    context.maximum_version = version

    def relay(client):
        with contextlib.suppress(OSError), client, socket.create_connection((HOST, broker.ports["both"])) as server:
            ends = [context.wrap_socket(client, server_side=True), server]
            for end in ends:
                end.settimeout(0.02)
            while True:
                with contextlib.suppress(TimeoutError):
                    data = ends[0].recv(1 << 16)
                    if not data:
                        return
                    ends[1].sendall(data)
                ends.reverse()

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def link(broker, port, options, state):
    uri = f"amqps://app:app-password@localhost:{port}?{options}"
    broker.ctl("link", "delete", "far", "--yes", check=False)
    set_link(broker, "shovel", "far", src_uri=uri, src_queue="a", dest_uri="amqp://", dest_queue="b")
    return wait_for(broker, "far", state=state)["problem"]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_link_reaches_the_very_certificate_that_it_is_given_and_no_other(broker, version):
    own, other = self_signed(broker.directory, "own"), self_signed(broker.directory, "other")
    with secured(broker, own, version) as port:
        link(broker, port, f"cacertfile={own[0]}", "running")
        assert "certificate" in link(broker, port, f"cacertfile={other[0]}", "down")
        assert "Other" not in link(broker, port, "", "down")


def test_a_certificate_that_names_hosts_must_name_this_one(broker):
    named = self_signed(broker.directory, "named", "-subj /CN=localhost -addext subjectAltName=DNS:rabbit.example")
    with secured(broker, named) as port:
        assert "not valid for name" in link(broker, port, f"cacertfile={named[0]}", "down")
        link(broker, port, f"cacertfile={named[0]}&server_name_indication=rabbit.example", "running")
    ca, _ = self_signed(broker.directory, "ca")
    for common_name, state in (("localhost", "running"), ("elsewhere", "down")):
        with secured(broker, issued(broker.directory, "plain", "-extfile leaf.cnf", common_name)) as port:
            link(broker, port, f"cacertfile={ca}", state)


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_verify_none_is_obeyed_and_doctor_tells_of_it(broker, version):
    ca, _ = self_signed(broker.directory, "ca")
    with secured(broker, issued(broker.directory, "old", common_name="elsewhere"), version) as port:
        assert "version 1" in link(broker, port, f"cacertfile={ca}", "down")
        link(broker, port, "verify=verify_none&heartbeat=0", "running")
        assert "link_unverified" in [finding["check"] for finding in broker.ctl_json("doctor", "--watch", "0.2")]


def test_a_common_name_does_not_escape_the_constraints_of_its_ca(broker):
    ca, _ = self_signed(broker.directory, "ca", "-subj /CN=team -addext nameConstraints=permitted;DNS:.team.example")
    with secured(broker, issued(broker.directory, "plain", "-extfile leaf.cnf")) as port:
        assert "not valid for" in link(broker, port, f"cacertfile={ca}", "down")


def test_a_link_names_the_flaw_of_either_sides_certificate(broker):
    self_signed(broker.directory, "ca")
    old, key = issued(broker.directory, "old")
    with secured(broker, self_signed(broker.directory, "short", "-subj /CN=short -newkey rsa:1024")) as port:
        assert "under 2048 bits" in link(broker, port, "verify=verify_none", "down")
        assert "version 1" in link(broker, port, f"verify=verify_none&certfile={old}&keyfile={key}", "down")


def test_a_client_certificate_that_we_cannot_take_is_refused_with_the_remedy(make_broker, tmp_path):
    ca, _ = self_signed(tmp_path, "ca")
    broker = make_broker(tls=True, config=f'[tls]\nclient_ca = "{ca}"')
    (stranger := tmp_path / "stranger").mkdir()
    cases = {
        "version 1, and version 3 is needed: issue it again": issued(tmp_path, "v1"),
        "signed with SHA-1 or MD5, which can be forged: issue it": issued(tmp_path, "sha1", "-sha1 -extfile leaf.cnf"),
        "is a CA's: use one that": self_signed(tmp_path, "self", "-subj /CN=self"),
        "issuer is not trusted": Pki(stranger).issue("client", "client"),
    }
    for words, certificate in cases.items():
        context = broker.tls_context()
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.load_cert_chain(*certificate)
        with pytest.raises(OSError), socket.create_connection((HOST, broker.ports["both"]), timeout=15) as plain:
            context.wrap_socket(plain, server_hostname="localhost").recv(1)
        wait_until(lambda words=words: words in broker.log, words)
    assert "OtherError" not in broker.log

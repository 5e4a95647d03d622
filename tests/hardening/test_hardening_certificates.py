"""`pillarctl cert`, against OpenSSL."""

import socket
import ssl
import subprocess

import pytest
from api.api_client import PEOPLE, Api
from hardening_pki import issue, logs_in, served_name
from monitoring.agent import Agent
from support.amqp import RawConnection
from support.system import HOST, program, wait_until


@pytest.fixture(scope="module")
def shared(make_shared_broker):
    return make_shared_broker(tls=True)


def test_revoking_closes_only_that_certificate_s_connections_and_lasts(tls_broker, tmp_path):
    broker = tls_broker
    (lost, serial), (kept, other) = issue(broker, tmp_path / "lost"), issue(broker, tmp_path / "kept")
    amqp = RawConnection(broker, tls=broker.tls_context(lost)).open(mechanism="EXTERNAL")
    with amqp, broker.text(certificate=lost) as text, broker.text(certificate=kept) as bystander:
        assert text.command("PING") == "PONG"
        assert broker.ctl_json("cert", "revoke", "--yes", serial.lower())["connections_closed"] == 2
        assert "has been revoked" in amqp.expect("connection.close")["text"]
        assert "has been revoked" in text.reply()
        assert bystander.command("PING") == "PONG"
    for _ in range(2):
        assert (logs_in(broker, lost), logs_in(broker, kept)) == ("SSLV3_ALERT_CERTIFICATE_REVOKED", True)
        listed = {
            entry["serial"]: (entry["user"], bool(entry["revoked_at"])) for entry in broker.ctl_json("cert", "list")
        }
        assert (listed[serial], listed[other], len(listed)) == (("app", True), ("app", False), 3)
        broker.restart(kill=True)
    assert [serial, "app", "revoked"] in [line.split() for line in broker.ctl("cert", "list").stdout.splitlines()]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_resumed_session_does_not_get_round_a_revocation(tls_broker, tmp_path, version):
    certificate, serial = issue(tls_broker, tmp_path)
    context = tls_broker.tls_context(certificate)
    context.maximum_version = version

    def attempt(session):
        plain = socket.create_connection((HOST, tls_broker.ports["both"]), 10)
        with context.wrap_socket(plain, server_hostname="localhost", session=session) as tls:
            reused = tls.session_reused
            tls.sendall(b"CREATE_QUEUE q\r\n")
            return tls.recv(100), reused, tls.session

    reply, _, session = attempt(None)
    assert reply == b"QUEUE_CREATED\r\n"
    tls_broker.ctl("cert", "revoke", "--yes", serial)
    assert attempt(session)[:2] == (b"", True)
    assert "the client certificate has been revoked" in tls_broker.log


def test_revoking_the_first_certificate_makes_another(tls_broker, tmp_path):
    tls_broker.ctl("cert", "credentials", tmp_path / "old")
    tls_broker.ctl("cert", "revoke", "--yes", "--user", "admin")
    tls_broker.ctl("cert", "credentials", tmp_path / "new")
    old, new = ((tmp_path / age / "client.pem", tmp_path / age / "client.key") for age in ("old", "new"))
    assert (logs_in(tls_broker, old), logs_in(tls_broker, new)) == ("SSLV3_ALERT_CERTIFICATE_REVOKED", True)


@pytest.mark.parametrize(
    ("arguments", "words"), [(["AB12"], "add --unlisted"), (["alice"], "in hex"), (["--user", "nobody"], "is listed")]
)
def test_a_slip_revokes_nothing(shared, arguments, words):
    assert words in shared.ctl("cert", "revoke", "--yes", *arguments, check=False).stderr


@pytest.mark.parametrize("key", ["p256", "p384", "p521", "ed25519", "rsa", "rsa-traditional"])
def test_install_takes_every_kind_of_key(shared, pki, key):
    shared.ctl("cert", "install", *pki.issue(key, "server", key=key), pki["intermediate.pem"])
    assert served_name(shared, pki["root.pem"]) == key


SHAPES = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "powershell": lambda text: text.encode("utf-16"),
    "indented": lambda text: text.replace("\n", " \n\n    ").encode(),
    "one-line": lambda text: text.replace("\n", " ").encode(),
    "run-together": lambda text: text.replace("-----\n-----", "----------").encode(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_install_takes_one_file_in_any_order_and_shape(shared, pki, shape):
    pki.issue(shape, "server")
    parts = [f"{shape}.key", "root.pem", "intermediate.pem", f"{shape}.pem", "root.pem"]
    pki["all"].write_bytes(SHAPES[shape]("".join(pki[part].read_text() for part in parts)))
    shared.ctl("cert", "install", pki["all"])
    assert served_name(shared, pki["root.pem"]) == shape


def test_the_api_installs_and_removes_a_certificate(make_broker, pki):
    broker = make_broker(tls=True, definitions=PEOPLE)
    own, path = served_name(broker, broker.ca), "pillarbox/certificates/server"
    (certificate, key), (_, other_key) = pki.issue("company", "server"), pki.issue("other", "server")
    chain = certificate.read_text() + pki["intermediate.pem"].read_text()
    agent = Agent(pki["agent"], broker, users=(), tls=False).start()
    try:
        api = Api(agent.http_port, broker.url())
        assert api.send("PUT", path, {"pem": chain + key.read_text()}, user="monitoring").status_code == 401
        refused = api.send("PUT", path, {"pem": chain + other_key.read_text()})
        assert refused.status_code == 400 and "is not the key of any certificate" in refused.text
        assert served_name(broker, broker.ca) == own
        api.do("PUT", path, {"pem": chain + key.read_text()})
        assert served_name(broker, pki["root.pem"]) == "company"
        api.do("DELETE", path)
        assert served_name(broker, broker.ca) == own
    finally:
        agent.kill()


def test_install_refuses_with_the_reason_and_keeps_what_it_had(shared, pki):
    good, other = pki.issue("good", "server"), pki.issue("other", "server")
    shared.ctl("cert", "install", *good, pki["intermediate.pem"])
    past = "-startdate 20200101000000Z -enddate 20210101000000Z"
    pki.issue("old-ca", "authority", by="root", options=past)
    pki.openssl("pkey -in other.key -aes128 -passout pass:secret -out locked.key")
    pki.openssl("x509 -in other.pem -outform der -out other.der")
    pki["cut.pem"].write_text(other[0].read_text()[:-100])
    for files, words in [
        ([other[0], good[1]], "is not the key of any certificate"),
        (pki.issue("expired", "server", options=past), "'CN=expired' expired on Jan  1 00:00:00 2021"),
        ([*pki.issue("orphan", "server", by="old-ca"), pki["old-ca.pem"]], "'CN=old-ca' expired"),
        (
            pki.issue("early", "server", options="-startdate 20900101000000Z -enddate 20910101000000Z"),
            "not valid before",
        ),
        (pki.issue("client", "client"), "not for servers"),
        (pki.issue_version_1("ancient"), "older than X.509 v3"),
        (pki.issue("weak", "server", key="weak"), "RSA of 2048"),
        ([other[0], pki["locked.key"]], "has a passphrase"),
        ([other[0]], "no key was given"),
        ([other[1]], "holds no certificate"),
        ([pki["other.der"], other[1]], "not in PEM format"),
        ([other[1], pki["cut.pem"]], "not in PEM format"),
    ]:
        result = shared.ctl("cert", "install", *files, check=False)
        assert result.returncode == 1 and words in result.stderr
    shared.ctl("cert", "reload")
    assert served_name(shared, pki["root.pem"]) == "good"


@pytest.mark.parametrize("options", [[], ["--rsa"]])
def test_a_request_is_answered_renewed_and_removed(tls_broker, pki, options):
    broker = tls_broker
    pki["mq.csr"].write_text(broker.ctl("cert", "request", *options, "mq.example", "192.0.2.7").stdout)
    described = pki.openssl("req -in mq.csr -verify -noout -text")
    assert "DNS:mq.example, IP Address:192.0.2.7" in described and ("rsaEncryption" in described) == bool(options)
    assert "PRIVATE" not in broker.ctl("cert", "request", *options, "later.example").stdout
    with broker.text() as client:
        for _ in range(2):
            pki.sign("mq", "server")
            broker.ctl("cert", "install", "-", stdin=pki["mq.pem"].read_text() + pki["intermediate.pem"].read_text())
        assert client.command("PING") == "PONG"
    assert served_name(broker.restart(kill=True), pki["root.pem"]) == "mq.example"
    broker.ctl("cert", "install", "--remove", "--yes")
    assert served_name(broker, broker.ca) == "Pillarbox broker"


@pytest.mark.parametrize("way", ["config", "command"])
def test_a_revocation_list_of_the_operator_s_authority(make_broker, pki, way):
    lost, kept = (pki.issue(name, "client", by="root", common_name="app") for name in ("lost", "kept"))
    crl = pki.revocation_list("root")
    config = f'[tls]\nclient_ca = "{pki["root.pem"]}"\ncrl = "{crl}"' if way == "config" else ""
    broker = make_broker(tls=True, config=config)
    if way == "command":
        assert logs_in(broker, lost) == "TLSV1_ALERT_UNKNOWN_CA"
        assert "not a certificate authority" in broker.ctl("cert", "trust", lost[0], check=False).stderr
        broker.ctl("cert", "trust", pki["root.pem"], crl)
    with broker.text(certificate=lost) as doomed, broker.text(certificate=kept) as bystander:
        assert doomed.command("CREATE_QUEUE q") == "QUEUE_CREATED"
        pki.revoke("lost", by="root")
        broker.ctl(*(["reload"] if way == "config" else ["cert", "trust", crl]))
        assert "has been revoked" in doomed.reply()
        assert bystander.command("PING") == "PONG"
    broker.restart()
    assert (logs_in(broker, lost), logs_in(broker, kept)) == ("SSLV3_ALERT_CERTIFICATE_REVOKED", True)
    broker.ctl("cert", "revoke", "--yes", "--unlisted", pki.openssl("x509 -noout -serial -in kept.pem"))
    assert logs_in(broker, kept) == "SSLV3_ALERT_CERTIFICATE_REVOKED"


def test_revoking_an_intermediate_revokes_what_it_issued(tls_broker, pki):
    certificate, key = pki.issue("app", "client")
    certificate.write_text(certificate.read_text() + pki["intermediate.pem"].read_text())
    tls_broker.ctl("cert", "trust", pki["root.pem"])
    assert logs_in(tls_broker, (certificate, key)) is True
    tls_broker.ctl("cert", "trust", pki.revoke("intermediate", by="root"))
    assert logs_in(tls_broker, (certificate, key)) == "SSLV3_ALERT_CERTIFICATE_REVOKED"


def test_a_reload_refuses_an_expired_certificate(make_broker, pki):
    certificate, key = pki.issue("server", "server", by="root")
    broker = make_broker(tls=True, config=f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"')
    assert "the config names" in broker.ctl("cert", "install", certificate, key, check=False).stderr
    pki.sign("server", "server", "root", "-startdate 20200101000000Z -enddate 20210101000000Z")
    assert "expired on" in broker.ctl("reload", check=False).stderr
    assert served_name(broker, pki["root.pem"]) == "server"


def test_the_broker_renews_its_certificate_when_the_machine_s_name_and_address_change(make_broker):
    # It has a network and a name of its own, so its ports cannot be reached from here.
    broker = make_broker(tls=True, start=False)
    command = [
        "unshare",
        "--map-root-user",
        "--net",
        "--uts",
        program("pillarbox"),
        "serve",
        "--config",
        broker.config_file,
    ]
    with broker.log_file.open("w") as log:
        broker.process = subprocess.Popen(command, stderr=log)
    wait_until(lambda: "is ready" in broker.log)
    change = "hostname renamed && ip link set lo up && ip address add 192.0.2.9/32 dev lo"
    inside = ["nsenter", f"--target={broker.pid}", "--user", "--net", "--uts", "--preserve-credentials"]
    subprocess.run([*inside, "sh", "-c", change], check=True)
    for name in (["-verify_hostname", "renamed"], ["-verify_ip", "192.0.2.9"]):
        client = [
            "openssl",
            "s_client",
            "-verify_return_error",
            "-CAfile",
            broker.ca,
            *name,
            f"{HOST}:{broker.ports['both']}",
        ]
        wait_until(
            lambda c=client: subprocess.run([*inside, *c], input=b"", capture_output=True).returncode == 0,
            "a renewal",
            30,
        )

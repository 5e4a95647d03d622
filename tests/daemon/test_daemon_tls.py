"""The first start's certificates and user, and TLS as OpenSSL sees it."""

import os
import shutil
import signal
import socket
import ssl
import subprocess

import pytest
from support.amqp import RawConnection
from support.certificates import Authority
from support.definitions import permission, user
from support.pika_helpers import connect
from support.system import HOST, wait_until
from support.text import TextClient

OWN_FILES = ["admin-password", *(f"tls/{name}.{kind}" for name in ("ca", "server", "admin") for kind in ("pem", "key"))]


def own_files(broker):
    return {name: (broker.data_dir / name).read_bytes() for name in OWN_FILES}


def served_certificate(broker, name="localhost"):
    context = broker.tls_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    with context.wrap_socket(socket.create_connection((HOST, broker.ports["both"]), 10), server_hostname=name) as tls:
        return tls.getpeercert()


def log_in(broker, name, password):
    with broker.text(login=False) as client:
        return client.command(f"LOGIN {name} {password}")


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "authority")


@pytest.fixture
def with_operator_s_files(make_broker, authority):
    def start(more=""):
        certificate, key = authority.issue("server")
        config = f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"\nclient_ca = "{authority.ca}"\n{more}'
        broker = make_broker(tls=True, config=config)
        broker.ca = authority.ca
        return broker

    return start


def test_the_first_start_makes_private_files_and_later_ones_keep_them(tls_broker):
    before = own_files(tls_broker)
    assert {(tls_broker.data_dir / name).stat().st_mode & 0o777 for name in OWN_FILES} == {0o600}
    assert tls_broker.data_dir.stat().st_mode & 0o777 == 0o700
    assert tls_broker.admin_password not in tls_broker.log
    assert own_files(tls_broker.restart(kill=True)) == before


def test_admin_logs_in_by_password_or_certificate_and_guest_does_not(tls_broker):
    assert log_in(tls_broker, "admin", tls_broker.admin_password) == "LOGGED_IN"
    assert log_in(tls_broker, "guest", "guest").startswith("ERROR ACCESS_REFUSED")
    with tls_broker.text(certificate=tls_broker.admin_certificate) as client:
        assert client.command("CREATE_QUEUE q") == "QUEUE_CREATED"
    with connect(tls_broker, certificate=tls_broker.admin_certificate) as connection:
        assert connection.channel().queue_declare("q", passive=True).method.queue == "q"


def test_a_deleted_admin_stays_deleted(broker):
    broker.ctl("user", "delete", "admin", "--yes")
    assert log_in(broker.restart(), "admin", broker.admin_password).startswith("ERROR ACCESS_REFUSED")


def test_an_admin_in_the_definitions_is_left_alone(make_broker):
    broker = make_broker(definitions={"users": [user("admin", "chosen")], "permissions": [permission("admin")]})
    assert log_in(broker, "admin", "chosen") == "LOGGED_IN"
    assert not (broker.data_dir / "admin-password").exists()


def test_the_certificates_pass_strict_checks_under_every_name(tls_broker):
    for name in ("localhost", "127.0.0.1", "::1", socket.gethostname()):
        assert served_certificate(tls_broker, name)
    with pytest.raises(ssl.SSLCertVerificationError):
        served_certificate(tls_broker, "other.example")
    strict = ["openssl", "verify", "-x509_strict", "-purpose", "sslclient", "-CAfile", tls_broker.ca]
    subprocess.run([*strict, tls_broker.admin_certificate[0]], check=True)


def test_a_new_name_gets_a_new_certificate_from_the_same_authority(make_broker):
    broker = make_broker(tls=True, config="[tls]\nnames = []")
    before = own_files(broker)
    broker.config_file.write_text(broker.config_file.read_text().replace("[]", '["MQ.example", "192.0.2.7"]'))
    broker.restart()
    assert served_certificate(broker, "mq.example") == served_certificate(broker, "192.0.2.7")
    after = own_files(broker)
    assert [name for name in OWN_FILES if after[name] != before[name]] == ["tls/server.pem"]
    assert own_files(broker.restart()) == after


def test_a_certificate_near_its_end_is_renewed(tls_broker):
    tls_broker.stop()
    shorten = """
        openssl x509 -x509toreq -in server.pem -key server.key -copy_extensions copy -out request.pem &&
        openssl x509 -req -in request.pem -CA ca.pem -CAkey ca.key -copy_extensions copy -days 5 -out server.pem
    """
    subprocess.run(shorten, shell=True, cwd=tls_broker.ca.parent, check=True)
    certificate = served_certificate(tls_broker.start())
    lifetime = ssl.cert_time_to_seconds(certificate["notAfter"]) - ssl.cert_time_to_seconds(certificate["notBefore"])
    assert 365 < lifetime / 86400 <= 825


@pytest.mark.parametrize("lost", ["ca.pem", "server.pem", "server.key", "admin.pem"])
def test_a_start_makes_what_an_interrupted_one_left_out(tls_broker, lost):
    tls_broker.kill()
    (tls_broker.ca.parent / lost).rename(tls_broker.ca.parent / f"{lost}.tmp")
    with tls_broker.start().text(certificate=tls_broker.admin_certificate) as client:
        assert client.command("CREATE_QUEUE q") == "QUEUE_CREATED"


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_large_messages_cross_both_versions_whole(tls_broker, version):
    context = tls_broker.tls_context()
    context.minimum_version = context.maximum_version = version
    bodies = [os.urandom(size) for size in (0, 1, 16384, 200_000, 9_000_000)]
    with RawConnection(tls_broker, tls=context).open() as client:
        assert client.socket.version() == version.name.replace("_", ".")
        client.call(1, "queue.declare", queue="q")
        client.call(1, "basic.consume", queue="q", no_ack=True)
        for body in bodies:
            client.publish(1, body, key="q")
        assert [client.expect("basic.deliver").body for _ in bodies] == bodies


def test_tls_that_arrives_a_few_bytes_at_a_time(tls_broker):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    context = tls_broker.tls_context(tls_broker.admin_certificate)
    tls = context.wrap_bio(incoming, outgoing, server_hostname="localhost")
    with socket.create_connection((HOST, tls_broker.ports["both"]), 10) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def finish(step):
            while True:
                try:
                    return step()
                except ssl.SSLWantReadError:
                    while piece := outgoing.read(3):
                        plain.sendall(piece)
                        os.sched_yield()
                    incoming.write(plain.recv(65536) or pytest.fail("the broker hung up"))

        finish(tls.do_handshake)
        tls.write(b"CREATE_QUEUE q\r\n")
        assert finish(tls.read) == b"QUEUE_CREATED\r\n"


def test_a_key_update_is_followed(tls_broker):
    command = ["openssl", "s_client", "-brief", "-connect", f"{HOST}:{tls_broker.ports['both']}"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["timeout", "20", *command], bufsize=0, **pipes) as client:
        for _ in range(2):
            client.stdin.write(b"ping\n")
            assert client.stdout.readline() == b"PONG\r\n"
            client.stdin.write(b"K\n")
            assert b"KEYUPDATE\n" in client.stderr


def test_a_resumed_session_keeps_its_user(tls_broker):
    context, session = tls_broker.tls_context(tls_broker.admin_certificate), None
    for resumed in (False, True):
        plain = socket.create_connection((HOST, tls_broker.ports["both"]), 10)
        with context.wrap_socket(plain, server_hostname="localhost", session=session) as tls:
            tls.sendall(b"CREATE_QUEUE q\r\n")
            assert (tls.recv(100), tls.session_reused) == (b"QUEUE_CREATED\r\n", resumed)
            session = tls.session


def test_the_operator_s_certificates_replace_the_broker_s_own(with_operator_s_files, authority):
    broker = with_operator_s_files()
    assert not any((broker.data_dir / name).exists() for name in OWN_FILES)
    with broker.text(certificate=authority.issue("app")) as client:
        assert client.command("CREATE_QUEUE q") == "QUEUE_CREATED"
    with broker.text(certificate=authority.issue("admin")) as client:
        assert client.command("CREATE_QUEUE q").startswith("ERROR ACCESS_REFUSED")


def test_a_required_certificate_is_required(with_operator_s_files, authority):
    broker = with_operator_s_files('client_certificates = "required"')
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"), broker.text(login=False) as client:
        client.reply()
    with broker.text(certificate=authority.issue("app")) as client:
        assert client.command("PING") == "PONG"


def test_a_certificate_from_another_authority_is_refused(tls_broker, authority):
    with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"), tls_broker.text(certificate=authority.issue("app")) as client:
        client.reply()
    wait_until(lambda: "the certificate's issuer is not trusted" in tls_broker.log)


def test_sighup_loads_new_certificates_and_keeps_connections(with_operator_s_files, authority):
    broker = with_operator_s_files()
    with broker.text() as client:
        old = served_certificate(broker)
        certificate, key = authority.issue("server")
        shutil.move(key, key.with_suffix(".away"))
        broker.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "keeping the TLS certificates" in broker.log)
        assert served_certificate(broker) == old
        shutil.move(key.with_suffix(".away"), key)
        broker.process.send_signal(signal.SIGHUP)
        wait_until(lambda: served_certificate(broker) != old, f"the new {certificate.name}")
        assert client.command("PING") == "PONG"


@pytest.mark.parametrize("opening", [b"AMQP\0\0\x09\x01", b"PING\r\n", b"G"])
def test_plain_text_on_a_tls_port_is_closed_at_once(make_broker, opening):
    broker = make_broker(tls=True, config='[limits]\nhandshake_timeout = "1h"')
    with socket.create_connection((HOST, broker.ports["both"]), 5) as plain:
        plain.sendall(opening)
        assert plain.recv(100) == b""
    assert "speaks plain text, but this port expects TLS" in broker.log


def test_tls_on_a_plain_port_is_closed_at_once(broker):
    with pytest.raises(ssl.SSLError):
        TextClient(broker.ports["both"], broker.tls_context())
    assert "speaks TLS, but this port expects plain text" in broker.log


def test_a_damaged_record_ends_only_its_own_connection(tls_broker):
    with tls_broker.text() as other, tls_broker.text() as client:
        os.write(client.socket.fileno(), b"\x17\x03\x03\x00\x20" + bytes(32))
        with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
            client.reply()
        assert other.command("PING") == "PONG"
    assert "TLS failed" in tls_broker.log

"""`pillarbox check`: a good config passes however it was saved, and a bad one gets its line and cause."""

import re
import subprocess

import pytest
from support.certificates import Authority
from support.system import ROOT, program

LISTENER = 'data_dir = "d"\n[[listener]]\n'
BOTH = LISTENER + 'role = "both"\n'
LIMITS = 'data_dir = "d"\n[limits]\n'
TLS = 'data_dir = "d"\n[tls]\n'


@pytest.fixture
def check(tmp_path):
    def run(text, command="check"):
        path = tmp_path / "pillarbox.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        arguments = [program("pillarbox"), command, "--config", path]
        return subprocess.run(arguments, capture_output=True, text=True, timeout=20)

    return run


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('data_dir = "d"\ncontrol_sockte = "c"', 2, "did you mean `control_socket`"),
        ('data_dir = "d"\n\n[limit]\n', 3, "did you mean `limits`"),
        ('data_dir = ""', 1, "empty"),
        ('data_dir = "d', 1, "string"),
        (f'data_dir = "{"d" * 120}"', 1, "shorter `control_socket`"),
        ('data_dir = "d"\n[cluster]\nname = "a"', 2, "members"),
        ('data_dir = "d"\n[listener]\nrole = "both"', 2, "[[listener]]"),
        (LISTENER + 'role = "producers"\naddress = "127.0.0.1:1"', 3, "did you mean `producer`"),
        (LISTENER + 'role = "both"', 2, "`address` is required"),
        (BOTH + 'address = "localhost:5673"', 4, "not an IP address and port"),
        (BOTH + 'address = "127.0.0.1"', 4, "not an IP address and port"),
        (BOTH + 'address = "127.0.0.1:1"\ndeclare = false', 5, "only to the role `producer`"),
        (BOTH + 'address = "127.0.0.1:1"\ntls = "yes"', 5, "boolean"),
        (BOTH + 'address = "0.0.0.0:1"\n[[listener]]\nrole = "both"\naddress = "127.0.0.1:1"', 7, "already has"),
        (LIMITS + 'memory = "lots"', 3, '"512MiB"'),
        (LIMITS + "memory = 0.4", 3, '"512MiB"'),
        (LIMITS + "memory = 512", 3, "from 4MiB"),
        (LIMITS + 'message_size = "1GiB"', 3, "to 512MiB"),
        (LIMITS + "connections = 0", 3, "`connections` must be from 1"),
        (LIMITS + "channels = 65536", 3, "to 65535"),
        (LIMITS + 'handshake_timeout = "soon"', 3, '"30s"'),
        (TLS + 'certificate = "a.pem"', 3, "needs a `key`"),
        (TLS + 'client_certificates = "requierd"', 3, "did you mean `required`"),
        (TLS + 'certificate = "a"\nkey = "b"\nclient_certificates = "required"', 5, "need a `client_ca`"),
        (TLS + 'names = ["no spaces"]', 3, "not a host name"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_mistake_gets_its_line_and_cause(check, text, line, cause, line_end):
    result = check(text.replace("\n", line_end))
    assert result.returncode == 2
    assert f"pillarbox.toml, line {line}: " in result.stderr
    assert cause in result.stderr


def test_only_the_data_directory_is_required(check, tmp_path):
    assert "`data_dir` is required" in check("").stderr
    assert check('data_dir = "d"').returncode == 0
    assert not (tmp_path / "d").exists()


def test_serve_refuses_what_check_does(check, tmp_path):
    result = check(BOTH + 'address = "127.0.0.1:1"\ncolour = 1', "serve")
    assert (result.returncode, "line 5" in result.stderr) == (2, True)
    assert not (tmp_path / "d").exists()


def test_the_manual_s_example_is_valid(check):
    example = re.search(r"```toml\n(.*?)```", (ROOT / "docs/operate/configuration.md").read_text(), re.DOTALL)[1]
    result = check(example)
    assert result.returncode == 0, result.stderr


def test_definitions_are_checked(check, tmp_path):
    config = 'data_dir = "d"\ndefinitions = "definitions.json"'
    assert "definitions.json" in check(config).stderr
    (tmp_path / "definitions.json").write_text('{\n"users": [\n{"name": }]}')
    result = check(config)
    assert (result.returncode, "line 3" in result.stderr) == (2, True), result.stderr


def test_tls_files_are_checked(check, tmp_path):
    authority = Authority(tmp_path)
    authority.issue("server")
    (tmp_path / "notes.txt").write_text("hello")
    locking = ["openssl", "pkey", "-in", "server.key", "-aes128", "-passout", "pass:secret", "-out", "locked.key"]
    subprocess.run(locking, cwd=tmp_path, check=True)

    def complaint(certificate, key, ca="ca.pem"):
        result = check(TLS + f'certificate = "{certificate}"\nkey = "{key}"\nclient_ca = "{ca}"')
        assert result.returncode == (2 if result.stderr else 0)
        return result.stderr

    assert complaint("server.pem", "server.key") == ""
    assert "missing.pem: No such file" in complaint("missing.pem", "server.key")
    assert "server.key holds no certificate" in complaint("server.key", "server.key")
    assert "server.pem holds no private key" in complaint("server.pem", "server.pem")
    assert "ca.key is not the key of" in complaint("server.pem", "ca.key")
    assert "locked.key has a passphrase" in complaint("server.pem", "locked.key")
    assert "notes.txt holds no certificate" in complaint("server.pem", "server.key", "notes.txt")


def test_files_saved_on_windows_are_served_from(make_broker, tmp_path):
    authority = Authority(tmp_path)
    certificate, key = authority.issue("server")
    config = f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"\n[limits]\ntext_message_size = "1 kb"'
    broker = make_broker(tls=True, config=config, start=False)
    broker.ca = tmp_path / "trusted.pem"
    broker.ca.write_bytes(authority.ca.read_bytes())
    for path in (broker.config_file, broker.definitions_file, certificate, key):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    with broker.start().text() as client:
        assert client.publish("key", b"x" * 1000) == "MESSAGE_CREATED 0"
        assert client.publish("key", b"x" * 1001).startswith("ERROR TOO_LARGE")

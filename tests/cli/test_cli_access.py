"""Users, permissions, policies, SNMP settings and credentials, and the log of who changed them."""

import getpass
import stat

import pika
import pytest
from cli_terminal import Terminal, refusal
from support.certificates import Authority
from support.definitions import HASHES, PASSWORD, hashed_user
from support.pika_helpers import channel_error, connect, connection_error, declare, drain, publish, sync

ALL = (".*", ".*", ".*")


def logs_in(broker, user, password):
    try:
        connect(broker, user=user, password=password).close()
    except pika.exceptions.AMQPConnectionError:
        return False
    return True


def test_a_user_from_first_to_last(broker):
    broker.ctl("user", "add", "ann", "--tags", "monitoring,x", "--password-stdin", stdin="\ufefffirst secret\r\n")
    assert "exists" in refusal(broker, "user", "add", "ann", "--no-password")
    assert not logs_in(broker, "ann", "first secret")
    broker.ctl("permission", "set", "ann", *ALL)
    assert logs_in(broker, "ann", "first secret")
    broker.ctl("user", "set-password", "ann", "--password-stdin", stdin="second secret")
    broker.ctl("user", "set-tags", "ann", "management")
    broker.restart(kill=True)
    assert not logs_in(broker, "ann", "first secret")
    user = broker.ctl_json("user", "show", "ann")
    assert (user["tags"], user["hashing"], len(user["permissions"])) == (["management"], "argon2id", 1)

    connection = connect(broker, user="ann", password="second secret")
    broker.ctl("user", "delete", "ann", "--yes")
    with connection_error(320):
        connection.sleep(10)
    for change in ("added user 'ann'", "let 'ann' configure", "changed user 'ann': password", "deleted user 'ann'"):
        assert f"admin: {getpass.getuser()} {change}" in broker.log
    assert "secret" not in broker.log


def test_rabbitmq_hashes_log_in(broker):
    for algorithm in HASHES:
        broker.ctl("user", "add", algorithm, "--hash-stdin", algorithm, stdin=hashed_user(algorithm)["password_hash"])
        broker.ctl("permission", "set", algorithm, *ALL)
        assert logs_in(broker, algorithm, PASSWORD)
    assert "not a valid" in refusal(broker, "user", "add", "bad", "--hash-stdin", "sha256", stdin="plain")


def test_a_password_is_typed_twice_and_never_shown(broker):
    assert "--password-stdin" in refusal(broker, "user", "add", "ann")
    assert "empty" in refusal(broker, "user", "add", "ann", "--password-stdin", stdin="\n")
    for again, status in (("typing error", 1), ("open sesame", 0)):
        with Terminal(broker, "user", "add", "ann") as terminal:
            terminal.type_secret("Password:", "open sesame")
            terminal.type_secret("again:", again)
            assert terminal.wait() == status and b"sesame" not in terminal.shown and terminal.echoes
    broker.ctl("permission", "set", "ann", *ALL)
    assert logs_in(broker, "ann", "open sesame")


def test_permissions_reach_an_open_connection(broker, channel):
    broker.ctl("topic-permission", "set", "app", "amq.topic", r"^{username}\.", "")
    publish(channel, "app.news", "allowed", exchange="amq.topic")
    with channel_error(403):
        publish(channel, "other.news", "refused", exchange="amq.topic")
    assert [row["exchange"] for row in broker.ctl_json("topic-permission", "list", "--user", "app")] == ["amq.topic"]
    broker.ctl("topic-permission", "delete", "app", "amq.topic", "--yes")
    assert "there are no" in refusal(broker, "topic-permission", "delete", "app", "amq.topic", "--yes")
    channel = channel.connection.channel()
    publish(channel, "other.news", "allowed", exchange="amq.topic")
    sync(channel)

    assert "regular expression" in refusal(broker, "permission", "set", "app", "(", "", "")
    assert "no vhost" in refusal(broker, "permission", "set", "app", "--vhost", "typo", *ALL)
    broker.ctl("permission", "set", "app", "^mine", "", "")
    declare(channel, "mine")
    with channel_error(403):
        declare(channel, "theirs")
    broker.ctl("permission", "delete", "app", "--yes")
    assert broker.ctl_json("permission", "list", "--user", "app") == [] and not logs_in(broker, "app", PASSWORD)


@pytest.mark.parametrize("definition", ["max-length=2", '{"max-length": 2}'])
def test_a_policy_reaches_a_queue_that_exists(broker, channel, definition):
    declare(channel, "jobs")
    broker.ctl("policy", "set", "cap", "^jo", definition, "--apply-to", "queues", "--priority", "-1")
    assert "'max-lenght' is not implemented" in refusal(broker, "policy", "set", "cap", "^jo", "max-lenght=1")
    [policy] = broker.ctl_json("policy", "list")
    assert (policy["apply_to"], policy["priority"], policy["definition"]) == ("queues", -1, {"max-length": 2})
    publish(channel, "jobs", *"abc")
    assert drain(channel, "jobs") == ["b", "c"]
    broker.ctl("policy", "delete", "cap", "--yes")
    assert broker.ctl_json("queue", "show", "jobs")["policy"] is None


def test_snmp_settings_are_kept_and_their_secrets_are_not_shown(broker):
    broker.ctl("snmp", "user", "add", "nms", "--auth", "sha512", "--password-stdin", stdin="hunter2-a\nhunter2-p\n")
    broker.ctl("snmp", "target", "add", "127.0.0.1:1162", "--user", "nms", "--inform")
    broker.ctl("snmp", "target", "add", "127.0.0.1:1163", "--community-stdin", stdin="hunter2-t")
    broker.ctl("snmp", "set", "community", "--community-stdin", stdin="hunter2-c")
    broker.ctl("snmp", "set", "queue-threshold", 500)
    broker.ctl("snmp", "set", "location", "Hall 2")
    broker.ctl("snmp", "unset", "location")
    assert "delete that first" in refusal(broker, "snmp", "user", "delete", "nms", "--yes")
    assert "8 to 255" in refusal(broker, "snmp", "user", "add", "weak", "--password-stdin", stdin="short")
    settings = broker.restart(kill=True).ctl_json("snmp", "show")
    assert [(user["name"], user["auth"]) for user in settings["users"]] == [("nms", "sha512")]
    assert (len(settings["targets"]), settings["queue_threshold"], settings["location"]) == (2, 500, None)
    shown = str(settings) + broker.ctl("snmp", "show").stdout + broker.ctl("definitions", "export").stdout
    assert "hunter2" not in shown + broker.log


def test_the_credentials_log_in(tls_broker, tmp_path):
    folder = tmp_path / "new"
    for _ in range(2):
        tls_broker.ctl("cert", "credentials", folder)
    assert (folder / "ca.pem").read_text() == tls_broker.ca.read_text()
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}
    assert logs_in(tls_broker, "admin", (folder / "admin-password").read_text().strip())
    with connect(tls_broker, certificate=(folder / "client.pem", folder / "client.key")):
        assert tls_broker.ctl_json("connection", "list")[-1]["certificate_user"] == "admin"
    (folder / "client.key").write_text("the key to another broker")
    assert "overwrite" in refusal(tls_broker, "cert", "credentials", folder)


def test_an_issued_certificate_logs_in_as_its_user(tls_broker, tmp_path):
    assert "no user 'sensor'" in refusal(tls_broker, "cert", "issue", "sensor", tmp_path)
    tls_broker.ctl("user", "add", "sensor", "--no-password")
    tls_broker.ctl("permission", "set", "sensor", *ALL)
    assert "1 to 3650 days" in refusal(tls_broker, "cert", "issue", "sensor", tmp_path, "--days", 0)
    tls_broker.ctl("cert", "issue", "sensor", tmp_path)
    with connect(tls_broker, certificate=(tmp_path / "client.pem", tmp_path / "client.key")):
        assert len(tls_broker.ctl_json("connection", "list", "--user", "sensor")) == 1


def test_a_reload_serves_the_new_certificate_or_keeps_the_old(make_broker, tmp_path):
    authority = Authority(tmp_path)
    certificate, key = authority.issue("first")
    broker = make_broker(tls=True, config=f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"')
    new_certificate, new_key = authority.issue("second")
    new_certificate.replace(certificate)
    assert "is not the key" in refusal(broker, "cert", "reload")
    assert "first" in broker.ctl_json("status")["certificates"][0]["subject"]
    new_key.replace(key)
    assert "second" in broker.ctl_json("cert", "reload")[0]["subject"]
    assert "its own certificates" in refusal(broker, "cert", "issue", "app", tmp_path / "app")

"""Making a cluster with `pillarctl`, from brokers that made their own certificates."""

import shutil
import ssl

from cluster_traffic import numbers, send, take
from support.cluster import active, identity, join, whole
from support.system import HOST, accepts, free_port, wait_until


def refusal(member, *command):
    result = member.ctl("--yes", "cluster", *command, check=False)
    assert result.returncode == 1, result
    return result.stderr


def test_a_single_broker_becomes_a_cluster_and_goes_back(make_member, tmp_path):
    a, b, c = map(make_member, "abc")
    send(a, range(10))
    authority = shutil.copy(a.ca, tmp_path)
    certificate = [shutil.copy(file, tmp_path) for file in a.admin_certificate]
    for member in (a, b):
        member.ca = authority

    assert "a is the active" in a.ctl("cluster", "init", *identity(a), "--floating-address", "192.0.2.9").stdout
    assert "one copy" in a.alarms()["one_copy"]
    assert "no standby is in step" in refusal(a, "switchover")
    assert "cluster's standby" in join(b, a.ctl("cluster", "invite").stdout).stdout
    assert "cluster's witness" in join(c, a.ctl("cluster", "invite").stdout, "--witness").stdout
    assert whole([a, b, c]) is a
    wait_until(lambda: a.alarms() == {})
    assert not any(map(accepts, [*b.ports.values(), *c.ports.values()]))
    assert not (c.data_dir / "cluster/ca.key").exists()
    assert "witness" in refusal(a, "switchover", "c") and "only the active" in refusal(b, "switchover")
    assert "use a switchover" in refusal(b, "promote", "--force")

    # Clients trust the same authority, and log in with the same certificate. Nothing passes for redelivered.
    assert a.ctl("cluster", "switchover").stdout == "b is now the active.\n"
    assert take(b, 2, certificate) == [(0, False), (1, False)]
    assert b.admin_password == a.admin_password
    with ssl.create_connection((HOST, b.ports["both"])) as plain:
        b.tls_context().wrap_socket(plain, server_hostname="192.0.2.9").close()

    b.ctl("cluster", "set", "--require-standby", "true")
    # A kill may undo the last acknowledgements, but none that came before a confirmed message.
    send(b, [10])
    for member in (a, b, c):
        member.kill()
    leader = whole([member.start() for member in (a, b, c)])
    assert leader.cluster()["require_standby"] and leader.cluster()["floating_address"] == "192.0.2.9"
    leader.ctl("cluster", "set", "--require-standby", "false")
    if leader is a:
        a.ctl("cluster", "switchover", "b")

    assert "cluster remove" in refusal(active([b]), "leave") and "cluster remove" in refusal(a, "leave")
    assert "no member named x" in refusal(b, "remove", "x") and "switch over first" in refusal(b, "remove", "b")
    for member in (c, a):
        b.ctl("--yes", "cluster", "remove", member.name)
    wait_until(lambda: a.cluster()["role"] == "removed")
    a.ctl("--yes", "cluster", "leave")
    assert a.ctl_json("queue", "list") == [] and a.admin_password != b.admin_password
    send(b, [11])
    b.ctl("cluster", "leave")
    assert "single broker" in b.ctl("cluster", "status").stdout
    assert numbers(b.restart(kill=True), certificate=certificate) == list(range(2, 12))


def test_a_token_works_once_and_a_mistake_costs_nothing(make_member):
    a, b, c = map(make_member, "abc")
    assert "no cluster" in refusal(a, "invite")
    assert "cannot listen" in refusal(a, "init", "--address", f"{HOST}:{a.ports['both']}")
    assert "letters, digits" in refusal(a, "init", "--address", a.address, "--name", "a b")
    a.ctl("cluster", "init", *identity(a))
    assert "already" in refusal(a, "init", "--address", f"{HOST}:{free_port()}")
    token = a.ctl("cluster", "invite").stdout

    send(b, [7])
    assert "1 queue and 1 message" in join(b, token, check=False).stderr
    assert "not a token" in join(b, "pbx1.AAAA", "--yes", check=False).stderr
    other_fingerprint = token[:6] + ("A" if token[6] != "A" else "B") + token[7:]
    assert "certificate" in join(b, other_fingerprint, "--yes", check=False).stderr
    b.name = "a"
    assert "running member named a" in join(b, token, "--yes", check=False).stderr
    b.name = "b"
    assert b.ctl_json("status")["totals"]["ready"] == 1

    join(b, token.replace("\n", "\r\n"), "--yes")
    assert (b.data_dir / "journal.set-aside").is_dir()
    assert "has been used" in join(c, token, check=False).stderr
    assert token.strip() not in a.log + b.log

    # A member that lost its disk comes back under its name.
    join(c, a.ctl("cluster", "invite").stdout)
    whole([a, b, c])
    # It changes nothing, but waits for the change of voters to end.
    a.ctl("cluster", "set", "--require-standby", "false")
    b.wipe()
    wait_until(lambda: "group_incomplete" in a.alarms())
    join(b.start(), a.ctl("cluster", "invite").stdout)
    assert whole([a, b, c]).cluster()["copies"] == 3


def test_a_new_standby_joins_while_the_old_one_is_dead(make_member):
    a, b, c, d = map(make_member, "abcd")
    d.ca = shutil.copy(a.ca, a.directory)
    a.ctl("cluster", "init", *identity(a))
    join(b, a.ctl("cluster", "invite").stdout)
    join(c, a.ctl("cluster", "invite").stdout, "--witness")
    send(whole([a, b, c]), [0])
    b.kill()
    join(d, a.ctl("cluster", "invite").stdout)
    wait_until(lambda: a.cluster()["copies"] == 2)
    a.ctl("--yes", "cluster", "remove", "b")
    whole([a, c, d]).ctl("cluster", "switchover")
    assert numbers(d) == [0]

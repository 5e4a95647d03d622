"""A cluster that its config names, on loopback."""

import shutil
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait

import pika
import pytest
from cluster_traffic import PERSISTENT, numbers, send, take
from monitoring.netsnmp import Receiver
from support.cluster import PATIENCE, active, whole
from support.pika_helpers import connect
from support.system import HOST, accepts, free_port, program, wait_until

MIB = 1 << 20


@pytest.mark.parametrize("witness", [True, False])
def test_all_that_was_confirmed_survives_the_active(make_cluster, witness):
    cluster = make_cluster(witness=witness)
    first = cluster.start()
    assert [member for member in cluster.members if any(map(accepts, member.ports.values()))] == [first]
    assert f"ask the active, {first.name}" in cluster.other(first).ctl("vhost", "add", "v", check=False).stderr

    first.ctl("user", "add", "alice", "--password-stdin", stdin="secret\n")
    first.ctl("policy", "set", "short", "^short", "max-length=1")
    send(first, range(20))
    assert numbers(first, count=5) == list(range(5))
    with connect(first) as connection:
        channel = connection.channel()
        channel.tx_select()
        channel.basic_publish("", "orders", b"20", PERSISTENT)
        channel.basic_ack(channel.basic_get("orders")[0].delivery_tag)
        channel.tx_commit()
    first.kill()

    second = active([member for member in cluster.brokers if member is not first])
    assert numbers(second) == list(range(6, 21))
    assert "alice" in second.ctl("user", "list").stdout and "short" in second.ctl("policy", "list").stdout
    assert second.cluster()["failovers"] == 1
    wait_until(lambda: ("one_copy" in second.alarms()) == witness)

    send(second, [21])
    assert cluster.start() is second
    wait_until(lambda: second.alarms() == {})
    assert numbers(second) == [21]


def test_members_are_updated_one_at_a_time(make_cluster):
    cluster = make_cluster()
    send(cluster.start(), range(3))
    for number, member in enumerate([cluster.c, cluster.b, cluster.a, cluster.b], start=3):
        assert member.stop() == 0
        send(active([other for other in cluster.brokers if other.running]), [number])
        leader = cluster.start()
    assert [number for number, _ in take(leader)] == list(range(7))


def test_without_a_majority_clients_are_sent_away(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, [0])
    channel = connect(leader).channel()
    channel.confirm_delivery()
    others = [cluster.other(leader), cluster.c]
    for member in others:
        member.signal(signal.SIGSTOP)
    with pytest.raises(pika.exceptions.AMQPError):
        channel.basic_publish("", "orders", b"1", PERSISTENT)
    wait_until(lambda: not accepts(leader.ports["both"]) and "no_active" in leader.alarms())
    for member in others:
        member.signal(signal.SIGCONT)
    assert numbers(whole(cluster.members)) in ([0], [0, 1])


def test_a_required_standby_stops_confirms_until_it_is_back(make_cluster):
    cluster = make_cluster(settings="require_standby = true")
    leader = cluster.start()
    send(leader, [0])
    standby = cluster.other(leader)
    standby.kill()
    wait_until(lambda: "no message is confirmed" in leader.alarms().get("one_copy", ""))
    with ThreadPoolExecutor() as threads:
        sending = threads.submit(send, leader, [1])
        wait_until(lambda: leader.ctl_json("status")["totals"]["ready"] == 2)
        assert not wait([sending], timeout=2).done
        standby.start()
        sending.result(PATIENCE)
    assert numbers(leader) == [0, 1]


def test_a_standby_that_is_behind_serves_only_with_the_witness_log_or_by_force(make_cluster):
    cluster = make_cluster(settings='retained_log = "16MiB"')
    first = cluster.start()
    second = cluster.other(first)
    second.kill()
    send(first, range(5))
    first.kill()
    assert numbers(active([second.start()])) == list(range(5))

    send(second, [5])
    assert cluster.start() is second
    first.kill()
    send(second, range(6, 46), size=MIB)
    second.kill()
    first.start()
    wait_until(lambda: "only the witness is up to date" in (first.cluster()["detail"] or ""), timeout=PATIENCE)
    refusal = first.ctl("cluster", "promote", check=False)
    assert refusal.returncode == 1 and "is lost" in refusal.stderr and "--force" in refusal.stderr
    assert not accepts(first.ports["both"])

    assert "witness" in cluster.c.ctl("--yes", "cluster", "promote", "--force", check=False).stderr
    first.ctl("--yes", "cluster", "promote", "--force")
    assert cluster.start() is first
    assert numbers(first) == [5]
    verified = subprocess.run([program("pillarbox"), "store", "verify", kept_aside(second)], capture_output=True)
    assert b"41 messages" in verified.stdout


def kept_aside(member):
    directory = member.directory / "rescued"
    directory.mkdir()
    shutil.move(member.data_dir / "journal.set-aside", directory / "journal")
    return directory


def test_a_wiped_standby_copies_a_backlog_larger_than_memory_while_the_active_serves(make_cluster):
    cluster = make_cluster(config='[limits]\nmemory = "8MiB"', settings='retained_log = "16MiB"')
    leader = cluster.start()
    send(leader, range(200), size=MIB // 8)
    standby = cluster.other(leader)
    standby.wipe()
    with ThreadPoolExecutor() as threads:
        sending = threads.submit(send, leader, range(200, 250))
        assert cluster.start() is leader
        sending.result(PATIENCE)
    assert "whole copy" in standby.log
    leader.kill()
    assert numbers(active([standby])) == list(range(250))


def test_wiped_members_do_not_outvote_the_one_with_the_messages(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, range(3))
    leader.kill()
    for member in (cluster.other(leader), cluster.c):
        member.wipe()
    for member in (cluster.other(leader), cluster.c):
        member.start()
    wait_until(lambda: cluster.other(leader).cluster()["detail"] == f"it waits for {leader.name}")
    leader.start().ctl("--yes", "cluster", "promote", "--force")
    assert numbers(whole(cluster.members)) == [0, 1, 2]


def test_a_single_broker_with_data_founds_the_cluster_and_can_go_back(make_cluster):
    cluster = make_cluster()
    clustered = cluster.b.config_file.read_text()
    single = clustered[: clustered.index("[cluster]")] + clustered[clustered.index("[[listener]]") :]
    cluster.b.config_file.write_text(single)
    send(cluster.b.start(), range(3))
    assert cluster.b.stop() == 0
    cluster.b.config_file.write_text(clustered)
    assert cluster.start() is cluster.b

    for member in cluster.members:
        member.kill()
    cluster.b.config_file.write_text(single)
    with pytest.raises(AssertionError, match="belongs to a cluster of a, b, c"):
        cluster.b.start()
    cluster.b.config_file.write_text(clustered)
    if cluster.start() is cluster.a:
        cluster.a.ctl("cluster", "switchover")
    for name in "ca":
        active([cluster.b]).ctl("--yes", "cluster", "remove", name)
    wait_until(lambda: cluster.a.cluster()["role"] == "removed")
    cluster.b.config_file.write_text(single)
    assert numbers(cluster.b.restart()) == [0, 1, 2]
    assert cluster.b.ctl_json("cluster", "status") is None


def test_an_active_whose_store_fails_gives_up_the_lead(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    send(leader, [0])
    # Its next segment cannot be made.
    (leader.data_dir / "journal/journal.tmp").mkdir()
    confirmed = [0]
    with pytest.raises(pika.exceptions.AMQPError):
        for number in range(1, 50):
            send(leader, [number], size=MIB)
            confirmed.append(number)
    assert numbers(active([cluster.other(leader)]))[: len(confirmed)] == confirmed
    assert leader.cluster()["role"] == "failed" and "journal.tmp" in leader.alarms()["store_failed"]


def about(member, certificate):
    """What the replication port says when asked about itself."""
    context = ssl.create_default_context(cafile=member.ca)
    if certificate:
        context.load_cert_chain(*certificate)
    request = b'{"version":1,"ask":"about"}'
    with socket.create_connection((HOST, int(member.address.split(":")[1])), timeout=30) as plain:
        try:
            with context.wrap_socket(plain, server_hostname="localhost") as secure:
                secure.sendall(len(request).to_bytes(4) + bytes(4) + request)
                return secure.recv(4096)
        except (ssl.SSLError, ConnectionError):
            return b""


def test_only_a_members_certificate_opens_the_replication_port(make_cluster):
    cluster = make_cluster()
    cluster.a.start()
    authority = cluster.authority
    assert b"has_data" in about(cluster.a, (authority.directory / "b.pem", authority.directory / "b.key"))
    signed = ["-CA", authority.ca, "-CAkey", authority.directory / "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    user_named_b = authority._make("b", *signed, "-addext", "extendedKeyUsage=clientAuth")
    for certificate in (None, authority.issue("app"), user_named_b):
        assert about(cluster.a, certificate) == b""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "a"', 'name = "x"', "`x` is not one of `members`"),
        ('name = "a"', 'name = "b"', "must be the member's name, b"),
        ('witness = "c"', 'witnes = "c"', "witness"),
        ("{ a = ", '{ d = "h", a = ', "must name three"),
        ('{ a = "127.0.0.1', '{ a = "0.0.0.0', "is not an address"),
        ("client_ca", "# client_ca", "needs `certificate`, `key` and `client_ca`"),
        ('witness = "c"', 'floating_address = "127.0.0.1"', "cannot float"),
    ],
)
def test_a_bad_config_is_named(make_cluster, old, new, cause):
    file = make_cluster().a.config_file
    file.write_text(file.read_text().replace(old, new))
    result = subprocess.run([program("pillarbox"), "check", "--config", file], capture_output=True, text=True)
    assert result.returncode == 2 and cause in result.stderr, result.stderr


def test_a_standbys_agent_shows_role_lag_and_failovers(make_cluster, make_agent, tmp_path):
    cluster = make_cluster()
    leader = cluster.start()
    standby, traps = cluster.other(leader), f"{HOST}:{free_port(socket.SOCK_DGRAM)}"
    with Receiver(tmp_path / "receiver", [traps]) as receiver:
        agent = make_agent(standby, snmp=f'[[snmp.target]]\naddress = "{traps}"\ncommunity = "traps"\n')
        receiver.wait_for("pbxBrokerUp")
        assert [agent.fetch(path, login=None).status for path in ("/healthz", "/readyz")] == [200, 503]
        # A standby shows the active's last report, which may be from the cluster's first moments.
        lag = f'pillarbox_cluster_member_lag_bytes{{member="{standby.name}"}} 0'
        metrics = {"pillarbox_cluster_copies 2", 'pillarbox_cluster_role{role="standby"} 1', lag}
        # Until the standby has read the users, each poll is a failed login, and 20 would lock us out.
        wait_until(lambda: metrics <= set(agent.fetch("/metrics").text.splitlines()), pause=1)
        assert agent.fetch("/metrics", login=("app", "wrong")).status == 401
        rows = {(leader.name, "active", "true"), (standby.name, "standby", "true"), ("c", "witness", "true")}
        table = agent.manager.table
        wait_until(lambda: {(row["Name"], row["Role"], row["InStep"]) for row in table("pbxMemberTable")} == rows)
        assert "Wrong Type" not in agent.manager.run("snmpbulkwalk", "pbxCluster").stdout

        leader.kill()
        active([standby])
        receiver.wait_for("pbxFailover")
        wait_until(lambda: agent.fetch("/readyz", login=None).status == 200)
        send(standby, [0])
        wait_until(lambda: agent.manager.get("pbxClusterCopies.0") == 1)
        assert agent.manager.get("pbxClusterFailovers.0") == 1
        assert 'pillarbox_alarm{alarm="one_copy"} 1' in agent.fetch("/metrics").text
        assert not receiver.received("pbxBrokerDown")

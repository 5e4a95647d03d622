"""A standby's shard follows every change, and is the same as its leader's once it is promoted.

PILLARBOX_FOLLOWING_SCALE=10 makes the first test ten times as large.
"""

import itertools
import json
import os
import signal
import socket
from collections import Counter, defaultdict

from support.cluster import PATIENCE, active, whole
from support.definitions import permission, policy, user
from support.pika_helpers import connect, drain, get, publish, ready
from support.system import HOST, ROOT, wait_until

SCALE = int(os.environ.get("PILLARBOX_FOLLOWING_SCALE", "1"))
HOUR = 3_600_000
MIB = 1 << 20


def confirming(member, **login):
    channel = connect(member, **login).channel()
    channel.confirm_delivery()
    return channel


def export(member):
    return json.loads(member.ctl("definitions", "export").stdout)


def others(cluster, member):
    return [other for other in cluster.members if other is not member]


def switch_over(cluster, leader):
    successor = cluster.members[(cluster.members.index(leader) + 1) % 3]
    leader.ctl("cluster", "switchover", successor.name)
    return active([successor])


def kill(cluster, leader):
    leader.kill()
    successor = active(others(cluster, leader))
    leader.start()
    return successor


def freeze(cluster, leader):
    leader.signal(signal.SIGSTOP)
    successor = active(others(cluster, leader))
    leader.signal(signal.SIGCONT)
    return successor


def kill_the_successor(cluster, leader):
    """The old active is still building its next shard when it is needed again."""
    return kill(cluster, switch_over(cluster, leader))


class Clients:
    """Each round makes definitions of every kind in `/` and in a vhost of its own, and deletes the last round's."""

    def __init__(self):
        self.numbers = itertools.count()
        self.queues = defaultdict(list)

    def send(self, channel, queues, key, exchange="", size=0, **properties):
        for number in itertools.islice(self.numbers, 5 * SCALE):
            body = str(number).ljust(size)
            publish(channel, key, body, exchange=exchange, delivery_mode=2, message_id=str(number), **properties)
            for queue in queues:
                self.queues[queue].append(body)

    def make(self, leader, name):
        leader.ctl("plugin", "add", f"x-{name}", ROOT / "examples/plugins/range.wat")
        shovel = {"src-uri": "amqp://", "src-queue": f"{name}-idle", "dest-uri": "amqp://", "dest-queue": "kept"}
        definitions = {
            "vhosts": [{"name": name}],
            "users": [user(name, "password")],
            "permissions": [permission(name), permission("app", name)],
            "policies": [policy(name, {"max-length": 100_000}), policy(name, {"max-length": 1}) | {"vhost": name}],
            "queues": [{"vhost": vhost, "name": f"{name}-idle", "durable": True} for vhost in ("/", name)],
            "parameters": [{"component": "shovel", "vhost": "/", "name": name, "value": shovel}],
        }
        leader.ctl("definitions", "import", "-", stdin=json.dumps(definitions))
        channel = confirming(leader)
        channel.queue_declare("kept", durable=True)
        channel.queue_declare(name, durable=True, arguments={"x-deduplication-window": HOUR, "x-max-priority": 2})
        channel.exchange_declare(name, "fanout", durable=True, auto_delete=True)
        channel.exchange_declare(f"{name}-ranges", f"x-{name}", durable=True)
        channel.exchange_bind(name, f"{name}-ranges", "0-9")
        channel.queue_bind(name, name)
        channel.queue_bind("kept", name)
        # Its id is free again in the next term, and its messages must not come with that.
        channel.exchange_declare("transient", "x-delayed-message", arguments={"x-delayed-type": "fanout"})
        self.send(channel, [], "", "transient", headers={"x-delay": HOUR})
        self.send(channel, [name, "kept"], "order.7", f"{name}-ranges")
        self.send(channel, [name, "kept"], "", name, size=20_000)
        for _ in range(3 * SCALE):
            taken = get(channel, "kept")
            assert taken.body.decode() == self.queues["kept"].pop(0)
            channel.basic_ack(taken.method.delivery_tag)
        # Its confirm covers the acknowledgements too.
        self.send(channel, ["kept"], "kept")
        get(channel, name)

    def delete(self, leader, name):
        leader.ctl("--yes", "link", "delete", name)
        with connect(leader) as connection:
            channel = connection.channel()
            channel.queue_unbind("kept", name)
            # The exchange goes with its last binding.
            channel.queue_delete(name)
            channel.queue_delete(f"{name}-idle")
            channel.exchange_delete(f"{name}-ranges")
        for kind, own in (("plugin", f"x-{name}"), ("policy", name), ("user", name), ("vhost", name)):
            leader.ctl("--yes", kind, "delete", own)
        del self.queues[name]

    def check(self, leader, name):
        with connect(leader) as connection:
            channel = connection.channel()
            channel.confirm_delivery()
            publish(channel, name, "a duplicate", delivery_mode=2, message_id=self.queues[name][0].strip())
            for queue, bodies in self.queues.items():
                assert ready(channel, queue) == len(bodies), queue
                assert [get(channel, queue).body.decode() for _ in bodies] == bodies, queue


def test_the_lead_goes_round_while_definitions_and_messages_change(make_cluster):
    cluster, clients = make_cluster(witness=False), Clients()
    leader = cluster.start()
    changes = [switch_over, kill, switch_over, freeze, kill_the_successor] * SCALE
    for number, change in enumerate(changes):
        name = f"round{number}"
        clients.make(leader, name)
        if number:
            clients.delete(leader, f"round{number - 1}")
        before = export(leader)
        assert {entry["name"] for entry in before["exchanges"]} == {name, f"{name}-ranges", "transient"}
        assert {entry["name"] for entry in before["queues"]} == {name, f"{name}-idle", "kept"}
        before["exchanges"] = [entry for entry in before["exchanges"] if entry["durable"]]

        change(cluster, leader)
        leader = whole(cluster.members)
        assert export(leader) == before, change.__name__
        clients.check(leader, name)
        # A standby holds only its delays and windows.
        for standby in others(cluster, leader):
            wait_until(lambda own=standby: own.ctl_json("status")["memory"]["used_bytes"] < 64 << 10, "its memory")
    assert not any("cannot keep its queues in step" in member.log for member in cluster.members)


def test_a_promoted_standby_keeps_the_bodies_that_dead_letters_refer_to(make_cluster):
    cluster = make_cluster(config='[limits]\nmin_free_disk = "16MiB"', settings='retained_log = "16MiB"')
    leader = cluster.start()
    channel = confirming(leader)
    for queue in ("dead", "filler"):
        channel.queue_declare(queue, durable=True)
    for queue in ("q1", "q2"):
        channel.queue_declare(queue, durable=True, arguments={"x-dead-letter-exchange": "amq.direct"})
        channel.queue_bind(queue, "amq.fanout")
    channel.queue_bind("dead", "amq.direct", "key")
    bodies = [str(number).ljust(100_000) for number in range(60)]
    publish(channel, "key", *bodies, exchange="amq.fanout", delivery_mode=2)
    leader.ctl("policy", "set", "expire", "^q", '{"message-ttl": 1}')
    wait_until(lambda: ready(channel, "dead") == 2 * len(bodies), "the dead letters")

    leader.ctl("cluster", "switchover")
    leader = active([cluster.other(leader)])
    channel = confirming(leader)
    # The store frees what it takes to be dead, and these show when it has.
    publish(channel, "filler", *["x" * MIB] * 30, delivery_mode=2)
    channel.queue_purge("filler")
    publish(channel, "filler", *["x" * MIB] * 4, delivery_mode=2)
    wait_until(
        lambda: leader.ctl_json("status")["store"]["disk_used_bytes"] < 25 * MIB, "the store to shrink", PATIENCE
    )
    assert Counter(drain(channel, "dead")) == Counter(2 * bodies)


def test_a_member_that_cannot_open_its_ports_leaves_the_lead_to_another(make_cluster):
    cluster = make_cluster()
    leader = cluster.start()
    standby = cluster.other(leader)
    with socket.create_server((HOST, standby.ports["both"])):
        leader.kill()
        wait_until(lambda: not standby.running, "the member to stop", PATIENCE)
    assert "Address already in use" in standby.log and standby.process.returncode == 1
    active([leader.start()])

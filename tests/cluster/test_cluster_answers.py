"""What members tell an operator who asks another than the active, or asks whether one may be stopped."""

import json
import re

from api.api_client import Api
from cluster.cluster_traffic import send
from support.cluster import active
from support.system import wait_until

LISTS = ("queue", "exchange", "binding", "user", "policy", "plugin", "connection", "channel", "consumer")
PATHS = ("queues", "queues/%2F/orders", "exchanges", "bindings", "connections", "channels", "consumers")


def ready(member):
    """By queue. Empty while the member has no copy to answer from."""
    result = member.ctl("--json", "queue", "list", check=False)
    return {queue["name"]: queue["ready"] for queue in json.loads(result.stdout)} if result.returncode == 0 else {}


def test_a_standby_answers_from_its_own_copy_and_changes_nothing(make_cluster, make_agent):
    cluster = make_cluster(definitions={"queues": [{"name": "orders"}]})
    first = cluster.start()
    standby = cluster.other(first)
    first.ctl("policy", "set", "long", "^orders", "max-length=100")
    send(first, range(3))
    wait_until(lambda: ready(standby) == {"orders": 3}, "the standby to have the messages")

    for kind in ("binding", "user", "policy", "plugin"):
        assert sorted(map(str, standby.ctl_json(kind, "list"))) == sorted(map(str, first.ctl_json(kind, "list"))), kind
    assert len(standby.ctl_json("exchange", "list")) == len(first.ctl_json("exchange", "list"))
    assert [standby.ctl_json(kind, "list") for kind in ("connection", "channel", "consumer")] == [[]] * 3
    assert [(vhost["queues"], vhost["ready"]) for vhost in standby.ctl_json("vhost", "list")] == [(1, 3)]
    assert standby.ctl_json("queue", "show", "orders")["policy"] == "long"
    status = standby.ctl("status").stdout
    assert "1 queue" in status and "3 ready" in status and "connections" not in status
    for command in ("vhost add new", "--yes policy delete long", "doctor"):
        result = standby.ctl(*command.split(), check=False)
        assert result.returncode == 1 and f"ask the active, {first.name}" in result.stderr, command

    agent = make_agent(standby, users=())
    api = Api(agent.http_port, None)
    for path in (*PATHS, "users", "policies", "parameters"):
        assert api.send("GET", path).status_code == 200, path
    assert [vhost["messages"] for vhost in api.get("vhosts")] == [3]
    overview = api.get("overview")
    assert (overview["object_totals"]["queues"], overview["queue_totals"]["messages_ready"]) == (1, 3)
    metrics = agent.fetch("/metrics").text
    assert "pillarbox_serving 0" in metrics
    assert re.search(r'^rabbitmq_queue_messages_ready\{.*"orders".*\} 3$', metrics, re.MULTILINE)


def test_the_agent_follows_a_member_that_leads_and_then_follows_again(make_cluster, make_agent):
    cluster = make_cluster(definitions={"queues": [{"name": "orders"}]})
    first = cluster.start()
    api = Api(make_agent(first, users=()).http_port, None)

    def listed():
        reply = api.send("GET", "queues")
        return {queue["name"]: queue["messages_ready"] for queue in reply.json()} if reply.ok else None

    send(first, range(3))
    wait_until(lambda: listed() == {"orders": 3}, "the active's queue")
    first.ctl("cluster", "switchover")
    send(active([cluster.other(first)]), range(2))
    wait_until(lambda: listed() == {"orders": 5}, "the standby's copy")


def test_a_witness_names_the_active_instead_of_listing_nothing(make_cluster):
    cluster = make_cluster(definitions={"queues": [{"name": "orders"}]})
    first = cluster.start()
    for command in [*(f"{kind} list" for kind in LISTS), "queue show orders", "top"]:
        result = cluster.c.ctl(*command.split(), check=False)
        assert result.returncode == 1 and f"ask the active, {first.name}" in result.stderr, command
    assert "queues" not in cluster.c.ctl("status").stdout


def test_a_member_is_quorum_critical_while_another_is_down(make_cluster, make_agent):
    cluster = make_cluster()
    first = cluster.start()
    apis = [Api(make_agent(member, users=()).http_port, None) for member in (first, cluster.other(first))]

    def check():
        return [api.send("GET", "health/checks/node-is-quorum-critical") for api in apis]

    def wait_for(code):
        wait_until(lambda: [reply.status_code for reply in check()] == [code] * 2, f"status {code}")

    wait_for(200)
    cluster.c.kill()
    wait_for(503)
    assert all("lose its majority" in reply.json()["reason"] for reply in check())
    cluster.start()
    wait_for(200)

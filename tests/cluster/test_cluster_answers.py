"""What members tell an operator who asks the wrong one, or asks whether one may be stopped."""

from api.api_client import Api
from support.system import wait_until


def test_a_standby_names_the_active_instead_of_listing_nothing(make_cluster, make_agent):
    cluster = make_cluster(definitions={"queues": [{"name": "orders"}]})
    first = cluster.start()
    standby = cluster.other(first)
    wait_until(lambda: standby.ctl_json("vhost", "list"), "the standby to read the definitions")
    assert standby.ctl_json("vhost", "list") == [{"name": "/", "description": "", "tags": []}]
    lists = [f"{kind} list" for kind in ("queue", "exchange", "binding", "connection", "channel", "consumer")]
    for command in [*lists, "queue show orders", "top"]:
        result = standby.ctl(*command.split(), check=False)
        assert result.returncode == 1 and f"ask the active, {first.name}" in result.stderr, command
    assert "1 queue" in first.ctl("status").stdout and "0 queues" not in standby.ctl("status").stdout

    agent = make_agent(standby, users=())
    api = Api(agent.http_port, None)
    for path in ("queues", "queues/%2F/orders", "exchanges", "bindings", "connections", "channels", "consumers"):
        reply = api.send("GET", path)
        assert reply.status_code == 503 and f"ask the active, {first.name}" in reply.json()["reason"], path
    [vhost] = api.get("vhosts")
    assert vhost["name"] == "/" and "messages" not in vhost
    assert not {"object_totals", "queue_totals", "message_stats"} & api.get("overview").keys()
    assert "pillarbox_up 1" in agent.fetch("/metrics").text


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

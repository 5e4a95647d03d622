"""Tools that were written for RabbitMQ, unchanged."""

import json
import subprocess
import sys

import pytest
from amqpstorm.management import ApiError, ManagementApi
from support.definitions import PASSWORD, USER
from support.rabbitmq import PREFIX
from support.system import HOST, ROOT, wait_until


def test_rabbitmqadmin(api, broker, tmp_path):
    subprocess.run([ROOT / "bench/install-peers", "rabbitmq"], check=True)
    [program] = PREFIX.glob("lib/rabbitmq/plugins/rabbitmq_management-*/priv/www/cli/rabbitmqadmin")
    config = tmp_path / "rabbitmqadmin.conf"
    config.write_text(f"[default]\nhostname = {HOST}\nport = {api.port}\nusername = {USER}\npassword = {PASSWORD}\n")

    def admin(line, output="raw_json"):
        command = [sys.executable, program, "-c", config, "-f", output, *line.split()]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, f"{line}: {result.stdout}{result.stderr}"
        return result.stdout

    admin("declare exchange name=events type=topic")
    admin('declare queue name=audit durable=true arguments={"x-max-length":10}')
    admin("declare binding source=events destination=audit routing_key=user.#")
    admin("declare user name=ann password=secret tags=management")
    admin("declare permission vhost=/ user=ann configure=.* write=.* read=.*")
    admin('declare policy name=short pattern=^audit definition={"message-ttl":600000}')
    assert "Message published\n" == admin("publish exchange=events routing_key=user.new payload=hello")
    assert [found["payload"] for found in json.loads(admin("get queue=audit"))] == ["hello"]
    assert json.loads(admin("list queues name messages policy")) == [
        {"name": "audit", "messages": 1, "policy": "short"}
    ]
    listed = {
        "exchanges": "events",
        "bindings": "user.#",
        "vhosts": "other",
        "permissions": "ann",
        "nodes": "pillarbox@",
    }
    for noun, expected in {**listed, "users": "ann", "policies": "short", "connections": "", "channels": ""}.items():
        assert expected in admin(f"list {noun}", "table")
    assert "pillarbox@" in admin("show overview", "table")

    admin(f"export {tmp_path}/saved.json")
    admin("purge queue name=audit")
    assert api.payloads("audit") == []
    admin("delete binding source=events destination_type=queue destination=audit properties_key=user.%23")
    for doomed in ("queue name=audit", "exchange name=events", "user name=ann", "policy name=short"):
        admin(f"delete {doomed}")
    assert json.loads(admin("list queues")) == []
    admin(f"import {tmp_path}/saved.json")
    assert api.get("queues/%2F/audit", user="ann", password="secret")["policy"] == "short"


def test_the_management_client_of_amqpstorm(api, broker):
    client = ManagementApi(api.url, USER, PASSWORD)
    assert client.aliveness_test("/") == {"status": "ok"}
    assert client.whoami()["name"] == USER
    assert client.overview()["cluster_name"] == client.nodes()[0]["name"]

    client.virtual_host.create("team")
    client.user.create("ann", "secret", tags="management")
    client.user.set_permission("ann", "team", configure_regex="^ann")
    assert client.user.get_permission("ann", "team")["configure"] == "^ann"
    client.exchange.declare("events", "topic", durable=True)
    for number in range(12):
        client.queue.declare(f"jobs-{number:02}", durable=True)
    assert len(client.queue.list(page_size=5)) == 12
    assert [queue["name"] for queue in client.queue.list(name="^jobs-1", use_regex=True)] == ["jobs-10", "jobs-11"]
    client.queue.bind("jobs-00", "events", "job.*")
    assert client.basic.publish("hello", "job.new", "events", properties={"app_id": "test"}) == {"routed": True}
    [found] = client.basic.get("jobs-00", requeue=False)
    assert (found.body, found.app_id) == ("hello", "test")
    client.queue.unbind("jobs-00", "events", "job.*")
    assert client.exchange.bindings("events") == []

    with broker.text():
        [connection] = wait_until(client.connection.list, "the connection")
        assert client.connection.get(connection["name"])["user"] == USER
        client.connection.close(connection["name"])
        wait_until(lambda: not client.connection.list(), "it to close")

    client.queue.purge("jobs-00")
    client.queue.delete("jobs-00")
    with pytest.raises(ApiError) as refusal:
        client.queue.declare("jobs-00", passive=True)
    assert refusal.value.error_code == 404
    client.exchange.delete("events")
    client.user.delete("ann")
    client.virtual_host.delete("team")
    assert [vhost["name"] for vhost in client.virtual_host.list()] == ["/", "other"]

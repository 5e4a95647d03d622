"""The config's definitions file is applied where it has changed, and nowhere else."""

import json
import shutil
from pathlib import Path

import pytest
from pika.exceptions import ProbableAuthenticationError
from support.definitions import PASSWORD, permission, policy, standard, user
from support.pika_helpers import connect, drain, publish, ready


def shop(max_length=10, **queue_arguments):
    return {
        "users": [user("leaver", PASSWORD), user("stayer", "old-secret")],
        "permissions": [permission("leaver"), permission("stayer")],
        "policies": [policy("orders", {"max-length": max_length})],
        "queues": [{"name": "orders"}, {"name": "audit", "arguments": queue_arguments}],
        "bindings": [{"source": "amq.fanout", "destination": "audit"}],
    }


def restart_with(broker, *definitions):
    broker.definitions_file.write_text(json.dumps(standard(*definitions)))
    broker.restart()


def max_length(broker):
    return broker.ctl_json("policy", "list")[0]["definition"]["max-length"]


def conflicts(broker):
    findings = json.loads(broker.ctl("--json", "doctor", "--watch", "0.1", check=False).stdout)
    return [finding["what"] for finding in findings if finding["check"] == "definitions_conflict"]


def overrule(broker):
    """What an operator does after the first start. The fixture `overruled` is the journal after this."""
    broker.ctl("policy", "set", "orders", "^orders", '{"max-length": 5000}')
    broker.ctl("--yes", "user", "delete", "leaver")
    broker.ctl("user", "set-password", "stayer", "--password-stdin", stdin="new-secret")
    with connect(broker) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.queue_delete("audit")
        channel.queue_declare("audit", durable=True, arguments={"x-max-priority": 3})
        publish(channel, "orders", *map(str, range(30)), delivery_mode=2)


def check_overruled(broker):
    with connect(broker, user="stayer", password="new-secret") as connection:
        assert ready(connection.channel(), "orders") == 30
    for name, password in [("leaver", PASSWORD), ("stayer", "old-secret")]:
        with pytest.raises(ProbableAuthenticationError):
            connect(broker, user=name, password=password)
    assert conflicts(broker) == []


def test_an_operators_changes_outlast_restarts_until_the_entry_changes(make_broker):
    broker = make_broker(definitions=shop())
    overrule(broker)
    check_overruled(broker.restart(kill=True))
    for changed in (50, 60, 50):
        restart_with(broker, shop(changed))
        assert max_length(broker) == changed
    check_overruled(broker)
    stored = b"".join(path.read_bytes() for path in broker.data_dir.rglob("*") if path.is_file())
    assert b"old-secret" not in stored and PASSWORD.encode() not in stored


def test_the_first_start_after_an_upgrade_applies_nothing_again(make_broker):
    broker = make_broker(definitions=shop(), start=False)
    shutil.copytree(Path(__file__).parent / "fixtures/overruled", broker.data_dir)
    check_overruled(broker.start())
    check_overruled(broker.restart())
    restart_with(broker, shop(50))
    assert max_length(broker) == 50


def test_a_conflict_is_reported_and_holds_up_nothing_else(make_broker):
    broker = make_broker(definitions=shop())
    changed = shop(50, **{"x-max-length": 7})
    restart_with(broker, changed)
    assert max_length(broker) == 50
    [conflict] = conflicts(broker)
    assert "queue 'audit'" in conflict and "x-max-length" in conflict
    assert "did not apply queue 'audit'" in broker.log

    # Once it is out of the way, the queue is made as the file says, and gets its unchanged binding back.
    broker.ctl("--yes", "queue", "delete", "audit")
    assert conflicts(broker.restart()) == []
    with connect(broker) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        publish(channel, "", *"012345678", exchange="amq.fanout")
        assert drain(channel, "audit") == list("2345678")


def test_what_is_transient_is_made_at_each_start(make_broker):
    transient = {
        "exchanges": [{"name": "live", "type": "fanout", "durable": False}],
        "queues": [{"name": "kept"}, {"name": "fleeting", "durable": False}],
        "bindings": [{"source": "live", "destination": queue} for queue in ("kept", "fleeting")],
    }
    with connect(make_broker(definitions=transient).restart()) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        publish(channel, "", "news", exchange="live")
        assert drain(channel, "kept") == drain(channel, "fleeting") == ["news"]


def test_a_file_that_is_named_later_is_applied(make_broker):
    broker = make_broker(definitions=shop(), start=False)
    config = broker.config_file.read_text()
    broker.config_file.write_text(config.replace('definitions = "definitions.json"', ""))
    broker.start().config_file.write_text(config)
    assert max_length(broker.restart()) == 10

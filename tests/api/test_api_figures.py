"""Lists, rates, history, and what the API has beyond RabbitMQ's."""

import json
import random
from functools import partial

from api.api_client import Api, getting, message
from monitoring.agent import Agent
from monitoring.traffic import channel
from support.system import wait_until


def pages_hold(api, query, size, expected):
    pages = (api.get(f"{query}&page={start // size + 1}") for start in range(0, len(expected), size))
    return [(queue["messages"], queue["name"]) for page in pages for queue in page["items"]] == expected


def test_the_definitions_of_one_vhost_keep_its_push_subscriptions(api):
    push = {"component": "push", "name": "hook", "value": {"queue": "q", "url": "http://hooks.invalid/"}}
    api.do("POST", "definitions/other", {"queues": [{"name": "q"}], "pillarbox_parameters": [push]})
    assert api.get("definitions/other")["pillarbox_parameters"] == [push]
    assert api.get("definitions/%2F")["pillarbox_parameters"] == []


def test_pages_are_slices_of_the_sorted_list_however_it_changes(api, broker):
    chance = random.Random(11)
    depths = {f"q{chance.randrange(10**6)}": 0 for _ in range(300)}
    api.do("POST", "definitions/%2F", {"queues": [{"name": name, "durable": True} for name in depths]})
    for _ in range(6):
        for name in chance.choices(list(depths)[:20], k=10):
            api.publish(name, "x")
            depths[name] += 1
        doomed = chance.choice(list(depths))
        broker.ctl("queue", "delete", doomed, "--yes")
        del depths[doomed]
        size, part, reverse = chance.randrange(7, 90), chance.choice(["", "1", "Q2"]), chance.random() < 0.5
        expected = sorted(((n, name) for name, n in depths.items() if part.lower() in name), reverse=reverse)
        query = f"queues?page_size={size}&name={part}&sort=messages&sort_reverse={reverse}"
        wait_until(partial(pages_hold, api, query, size, expected), "the pages to agree")


def test_rates_and_history_follow_the_traffic(api):
    api.do("PUT", "queues/%2F/q")

    def has_rates():
        api.publish("q", "x")
        [queue] = api.get("queues?columns=message_stats.publish_details")
        rates = [stats["message_stats"]["publish_details"]["rate"] for stats in (queue, api.get("overview"))]
        return min(rates) > 0

    wait_until(has_rates, "rates", 60)
    for path in ("history?seconds=60", "history/queues/%2F/q"):
        chart = api.get(f"pillarbox/{path}")
        assert max(values[chart["names"].index("ready")] or 0 for _, values in chart["points"]) > 0


def test_chosen_messages_are_replayed_moved_and_deleted_for_good(api, broker):
    arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    for queue in ("work", "dead", "kept"):
        api.do("PUT", f"queues/%2F/{queue}", {"durable": True, "arguments": arguments if queue == "work" else {}})
    for payload in "abcd":
        api.publish("work", payload, delivery_mode=2)
    api.do("POST", "queues/%2F/work/get", getting(ackmode="reject_requeue_false"))
    api.publish("dead", "alive", delivery_mode=2)
    dead = "pillarbox/queues/%2F/dead"
    ids = {found["payload"]: found["id"] for found in api.get(f"{dead}/messages")}
    assert [found["payload"] for found in api.get(f"{dead}/messages?after={ids['b']}&count=2")] == ["c", "d"]
    assert not any(found["redelivered"] for found in api.get(f"{dead}/messages"))

    assert api.do("POST", f"{dead}/delete", {"ids": [ids["b"]]})["done"] == 1
    assert api.send("POST", f"{dead}/move", {"ids": [ids["c"]], "to": "missing"}).status_code == 404
    assert api.do("POST", f"{dead}/move", {"ids": [ids["c"]], "to": "kept"})["done"] == 1
    replayed = api.do("POST", f"{dead}/replay", {"ids": [ids["d"], ids["b"], ids["alive"]]})
    assert replayed == {"done": 1, "gone": 1, "problems": ["the message is not a dead letter"]}
    broker.restart(kill=True)
    wait_until(lambda: api.send("GET", "whoami").ok, "the broker")
    assert [api.payloads(queue) for queue in ("work", "kept", "dead")] == [["d"], ["c"], ["a", "alive"]]


def test_a_replay_or_move_leaves_what_the_other_queue_would_not_keep(api):
    arguments = {"x-max-length": 2, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    api.do("PUT", "queues/%2F/work", {"durable": True, "arguments": arguments})
    api.do("PUT", "queues/%2F/dead", {"durable": True})
    api.do("PUT", "queues/%2F/transient", {"durable": False})
    for payload in "abcd":
        api.publish("work", payload, delivery_mode=2)
    api.do("POST", "queues/%2F/work/get", getting(count=1, ackmode="ack_requeue_false"))
    dead = "pillarbox/queues/%2F/dead"
    ids = [found["id"] for found in api.get(f"{dead}/messages")]
    replayed = api.do("POST", f"{dead}/replay", {"ids": ids})
    assert replayed == {"done": 1, "gone": 0, "problems": ["queue 'work' in vhost '/' is full"]}
    move = {"ids": ids[1:], "to": "transient"}
    asked = api.do("POST", f"{dead}/move", move)
    assert (asked["done"], asked["need_consent"]) == (0, ids[1:])
    assert api.do("POST", f"{dead}/move", move | {"allow_transient": True})["done"] == 1
    assert [api.payloads(queue) for queue in ("work", "transient", "dead")] == [["d", "a"], ["b"], []]


def test_a_preview_names_the_queues_that_a_publish_reaches(api):
    for number, key in enumerate(["a.*", "#.b", "c"]):
        api.do("PUT", f"queues/%2F/q{number}")
        api.do("POST", f"bindings/%2F/e/amq.topic/q/q{number}", {"routing_key": key})
    assert api.do("POST", "pillarbox/route/%2F/amq.topic", {"routing_key": "a.b"}) == {"queues": ["q0", "q1"]}
    api.publish("a.b", "once", "amq.topic")
    assert [api.payloads(f"q{number}") for number in range(3)] == [["once"], ["once"], []]


def test_large_and_bad_input(api):
    api.do("PUT", "queues/%2F/q", {"arguments": {"x-max-length": 1, "x-overflow": "reject-publish"}})
    api.publish("q", "x" * 3_000_000)
    assert len(api.do("POST", "queues/%2F/q/get", getting())[0]["payload"]) == 3_000_000
    publish = "exchanges/%2F/amq.default/publish"
    for method, path, body, cause in [
        ("POST", publish, message("q"), "full"),
        ("POST", publish, message("k" * 256), "255 bytes"),
        ("POST", publish, message("q", "!", "base64"), "Base64"),
        ("POST", publish, message("q", priority=256), "priority"),
        ("POST", publish, message("q", headers={"h" * 256: 1}), "headers"),
        ("POST", publish, [], "JSON object"),
        ("PUT", "policies/%2F/p", {"pattern": "x", "definition": {"alternate-exchange": "x" * 256}}, "255 bytes"),
        ("POST", "definitions/other", {"queus": [{"name": "q"}]}, "did you mean 'queues'"),
        ("POST", "definitions/other", {}, "not a definitions file"),
        ("GET", "queues?name=(&use_regex=true", None, "pattern"),
        ("GET", "queues/%FF", None, "UTF-8"),
        ("GET", "pillarbox/queues/%2F/q/messages?after=x", None, "not the id"),
    ]:
        reply = api.send(method, path, body)
        assert reply.status_code == 400 and cause in reply.json()["reason"], reply.text
    many = [0] * 200_000
    for path, body in [(publish, message("q", headers={"a": many})), (publish, message("q", many))]:
        reply = api.send("POST", path, body)
        assert reply.status_code == 413 and "apart from a payload" in reply.json()["reason"]


def test_an_import_into_a_vhost_leaves_the_rest_of_the_broker_alone(api):
    temporary = {"source": "amq.topic", "destination": "gone", "routing_key": "k"}
    file = {"rabbitmq_version": "4.2.0", "vhosts": [{"name": "third"}], "bindings": [temporary]}
    api.do("POST", "definitions/other", {**file, "queues": [{"vhost": "third", "name": "q"}]})
    assert [(queue["vhost"], queue["name"]) for queue in api.get("queues")] == [("other", "q")]
    assert api.send("GET", "vhosts/third").status_code == 404


def test_a_get_takes_no_more_than_its_reply_can_hold(make_broker, tmp_path):
    broker = make_broker(config='[limits]\nmessage_size = "40MiB"')
    agent = Agent(tmp_path, broker, users=())
    try:
        api = Api(agent.start().http_port, broker.url())
        # JSON spells each of these bytes with six.
        sizes = [15 << 20] * 3 + [33 << 20]
        with channel(broker) as producer:
            producer.queue_declare("q")
            producer.confirm_delivery()
            for size in sizes:
                producer.basic_publish("", "q", bytes(size))
        take, taken = {**getting(ackmode="ack_requeue_false"), "encoding": "base64"}, []
        while (reply := api.send("POST", "queues/%2F/q/get", take)).ok and reply.json():
            taken += reply.json()
        assert reply.status_code == 400 and "truncate it" in reply.json()["reason"]
        taken += api.do("POST", "queues/%2F/q/get", {**take, "truncate": 10})
        assert [(got["payload_bytes"], got["redelivered"]) for got in taken[:3]] == [(sizes[0], False)] * 3
        assert [got["payload_bytes"] for got in taken] == sizes
    finally:
        agent.kill()


def test_definitions_can_be_uploaded_as_a_form(api):
    text = "\ufeff" + json.dumps({"vhosts": [{"name": "uploaded"}]}, indent=1).replace("\n", "\r\n")
    api.do("POST", "definitions", files={"file": ("definitions.json", text)})
    assert api.get("vhosts/uploaded")["name"] == "uploaded"


def test_an_alarm_fails_the_health_check_and_stops_publishing(make_broker, tmp_path):
    broker = make_broker(config='[limits]\nmin_free_disk = "900000GiB"')
    agent = Agent(tmp_path, broker, users=())
    try:
        api = Api(agent.start().http_port, broker.url())
        wait_until(lambda: api.send("GET", "health/checks/alarms").status_code == 503, "the alarm")
        assert api.get("nodes")[0]["disk_free_alarm"]
        assert "low on disk" in api.send("POST", "exchanges/%2F/amq.topic/publish", message("k")).json()["reason"]
    finally:
        agent.kill()


def test_pillarctl_takes_chosen_messages_too(api, broker):
    for queue in ("from", "to"):
        api.do("PUT", f"queues/%2F/{queue}")
    for payload in "abc":
        api.publish("from", payload)
    [first] = broker.ctl_json("queue", "peek", "from")
    [second] = broker.ctl_json("queue", "peek", "from", "--after", first["id"])
    assert "not a dead letter" in broker.ctl("queue", "take", "from", first["id"], "--replay", check=False).stderr
    broker.ctl("queue", "take", "from", second["id"], "--to", "to")
    broker.ctl("queue", "take", "from", first["id"], "--delete", "--yes")
    assert (api.payloads("from"), api.payloads("to")) == (["c"], ["b"])

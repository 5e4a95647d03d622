"""Publishing, fetching and following over HTTP."""

import base64
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import openapi_spec_validator
import pika
import pytest
from support import pika_helpers as amqp
from support.definitions import PASSWORD, USER
from support.http_api import DESCRIPTION, Api, resolve, validate
from support.system import wait_until


def consumers(channel, queue):
    return channel.queue_declare(queue, passive=True).method.consumer_count


def event(response):
    """The next event's type and data."""
    fields = dict(line.decode().rstrip("\n").split(": ", 1) for line in iter(response.readline, b"\n"))
    kind, data = fields.get("event", "message"), json.loads(fields["data"])
    validate(data, {"$ref": "#/components/schemas/" + {"message": "Incoming", "end": "Refusal"}[kind]})
    return kind, data


def test_curl_publishes_fetches_and_acknowledges(tls_site, name, tmp_path):
    def curl(role, path, *options):
        url = f"https://localhost:{tls_site.ports[role]}{path}"
        command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", "--cacert", tls_site.ca, *options, url]
        return json.loads(subprocess.run(command, check=True, capture_output=True, timeout=30).stdout)

    tls_site.ctl("queue", "declare", name)
    login = ("-u", f"{USER}:{PASSWORD}")
    certificate = ("--cert", tls_site.admin_certificate[0], "--key", tls_site.admin_certificate[1])
    large = bytes(range(256)) * 6000  # Over a megabyte, so curl asks before it sends.
    (tmp_path / "large").write_bytes(large)
    upload = ("--data-binary", f"@{tmp_path}/large")
    assert curl("producer", f"/queues/{name}", *login, "-d", "héllo") == {"queues": 1}
    assert curl("producer", f"/queues/{name}", *certificate, *upload) == {"queues": 1}
    assert curl("producer", f"/queues/{name}", *login, "--anyauth", "-HTransfer-Encoding: chunked", *upload)["queues"]

    got = curl("consumer", f"/queues/{name}/fetch?max=9", *login, "-XPOST")
    bodies = [message["body"] for message in got["messages"]]
    assert [bodies[0], *map(base64.b64decode, bodies[1:])] == ["héllo", large, large]
    assert curl("consumer", f"/leases/{got['lease']}/ack", *login, "-XPOST") == {"messages": 3}


def test_what_was_confirmed_or_acknowledged_survives_a_kill(broker):
    api = Api(broker)
    broker.ctl("queue", "declare", "q")
    api.post("/batch", json.dumps([{"queue": "q", "body": body} for body in "abc"]))
    assert api.take("q", max=1) == ["a"]
    lease, _ = api.fetch("q", lease=600)
    broker.restart(kill=True)
    assert api.refusal(f"/leases/{lease}/ack") == (404, "not_found")
    api.fetch("q", lease=600)
    broker.restart()
    assert api.take("q") == ["b", "c"]


def test_the_reply_counts_queues(api, channel, queue):
    for bound in (queue, amqp.declare(channel, f"{queue}-2")):
        channel.queue_bind(bound, "amq.topic", f"{queue}.#")
    assert api.post(f"/exchanges/amq.topic/{queue}.a%2Fb%20c", "x") == {"queues": 2}
    assert api.post("/exchanges/amq.topic", "x") == {"queues": 0}
    assert amqp.get(channel, queue).method.routing_key == f"{queue}.a/b c"
    assert api.refusal("/exchanges/missing/key", "x") == api.refusal("/queues/missing", "x") == (404, "not_found")


def test_properties_cross_to_amqp_and_back(api, channel, queue):
    headers = {"Content-Type": "text/plain", "Pillarbox-Message-Id": "caf%C3%A9", "Pillarbox-Priority": "3"}
    api.post(f"/queues/{queue}", "x", headers | {"Pillarbox-Headers": '{"n": 1, "deep": {"a": [true]}}'})
    got = amqp.get(channel, queue, auto_ack=True).properties
    assert (got.content_type, got.message_id, got.priority, got.delivery_mode) == ("text/plain", "café", 3, 2)
    assert got.headers == {"n": 1, "deep": {"a": [True]}}

    properties = {"correlation_id": "a\r\nb", "timestamp": 5, "expiration": "600000", "headers": {"k": "v"}}
    channel.basic_publish("", queue, b"\xff", pika.BasicProperties(**properties))
    [message] = api.fetch(queue)[1]
    assert (message["properties"], message["encoding"], message["body"]) == (properties, "base64", "/w==")


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [("Priority", "256", 400), ("Priorty", "1", 400), ("Headers", "[]", 400), ("Type", "x" * 256, 400)]
    + [("Headers", '{"a":' * 40 + "1" + "}" * 40, 400), ("Expiration", "-1", 400), ("User-Id", "other", 403)],
)
def test_a_bad_property_publishes_nothing(api, queue, header, value, status):
    assert api.refusal(f"/queues/{queue}", "x", {f"Pillarbox-{header}": value})[0] == status
    assert api.take(queue) == []


def test_cc_and_bcc_add_keys_and_bcc_stays_hidden(api, channel, queue):
    copy, blind = amqp.declare(channel, f"{queue}-cc"), amqp.declare(channel, f"{queue}-bcc")
    headers = {"Pillarbox-Headers": json.dumps({"CC": [copy], "BCC": [blind]})}
    assert api.post(f"/queues/{queue}", "x", headers) == {"queues": 3}
    assert amqp.get(channel, blind, auto_ack=True).properties.headers == {"CC": [copy]}
    assert api.refusal(f"/queues/{queue}", "x", {"Pillarbox-Headers": '{"CC": "a"}'}) == (400, "bad_request")


def test_a_batch_is_checked_whole_and_a_full_queue_is_named(api, channel, queue):
    good = {"queue": queue, "body": "aGk=", "encoding": "base64", "properties": {"type": "t"}}
    reply = api.request("POST", "/batch", json.dumps([good, {"exchange": "missing", "body": ""}]))
    assert (reply.status, reply.json["reason"][:10], api.take(queue)) == (404, "message 2:", [])
    assert api.refusal("/batch", json.dumps([{"queue": queue, "body": ""}] * 10_001)) == (400, "bad_request")

    full = amqp.declare(channel, f"{queue}-full", max_length=1, overflow="reject-publish")
    reply = api.request("POST", "/batch", b"\xef\xbb\xbf" + json.dumps([{**good, "queue": full}] * 2 + [good]).encode())
    assert (reply.status, [result["refused"] for result in reply.json["results"]]) == (429, [0, 1, 0])
    assert api.refusal(f"/queues/{full}", "x") == (429, "queue_full")
    assert api.take(full) == api.take(queue) == ["hi"]


def test_a_lease_returns_what_is_not_settled(api, channel, queue):
    amqp.publish(channel, queue, "a", "b")
    lease, _ = api.fetch(queue, lease=4)
    assert api.take(queue, max=1) == ["b"]
    _, [again] = api.fetch(queue, wait=20)
    assert (again["body"], again["redelivered"]) == ("a", True)
    assert api.refusal(f"/leases/{lease}/ack") == (404, "not_found")


def test_each_message_of_a_lease_is_settled_by_itself(api, site, channel, queue):
    source = amqp.declare(channel, f"{queue}-source", dead_letter_exchange="", dead_letter_routing_key=queue)
    amqp.publish(channel, source, *"abcde")
    lease, _ = api.fetch(source, max=5, lease=600)
    assert Api(site, user="impersonator").refusal(f"/leases/{lease}/ack") == (404, "not_found")
    assert api.refusal(f"/leases/{lease}/ack", ids="1,6") == (404, "not_found")
    for verb, ids in [("ack", "1"), ("reject", "2"), ("release", "3")]:
        assert api.post(f"/leases/{lease}/{verb}", ids=ids) == {"messages": 1}
    assert (api.take(queue), api.take(source)) == (["b"], ["c"])
    api.post(f"/leases/{lease}/extend", ids=4, lease=1)
    assert api.take(source, wait=20) == ["d"]
    assert api.post(f"/leases/{lease}/ack") == {"messages": 1}


def test_a_long_poll_waits_and_ends_with_its_client(api, channel, queue):
    assert api.fetch(queue, wait=1) == (None, [])
    gone = api.open("POST", f"/queues/{queue}/fetch", wait=60)
    wait_until(lambda: consumers(channel, queue) == 1)
    gone.close()
    wait_until(lambda: consumers(channel, queue) == 0)
    with ThreadPoolExecutor() as pool:
        polls = [pool.submit(api.take, queue, max=1, wait=25) for _ in range(3)]
        wait_until(lambda: consumers(channel, queue) == 3)
        amqp.publish(channel, queue, "a", "b", "c")
        assert sorted(poll.result() for poll in polls) == [["a"], ["b"], ["c"]]


def test_a_long_poll_does_not_delete_an_auto_delete_queue(api, channel, name):
    channel.queue_declare(name, auto_delete=True)
    assert api.fetch(name, wait=1) == (None, [])
    assert api.post(f"/queues/{name}", "x") == {"queues": 1}


def test_competing_clients_get_each_message_once(api, queue):
    def work():
        return [body for bodies in iter(lambda: api.take(queue, max=7), []) for body in bodies]

    api.post("/batch", json.dumps([{"queue": queue, "body": str(number)} for number in range(300)]))
    with ThreadPoolExecutor() as pool:
        shares = [pool.submit(work) for _ in range(4)]
    assert sorted(int(body) for share in shares for body in share.result()) == list(range(300))


def test_events_are_acknowledged_from_another_connection(api, channel, queue):
    amqp.publish(channel, queue, "a\n\ndata: forged", "b", "c")
    with api.open("GET", f"/queues/{queue}/events", prefetch=1).getresponse() as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        _, first = event(stream)
        assert (first["body"], amqp.ready(channel, queue)) == ("a\n\ndata: forged", 2)
        api.post(f"/leases/{first['lease']}/ack", ids=first["id"])
        assert event(stream)[1]["body"] == "b"
    wait_until(lambda: consumers(channel, queue) == 0)
    assert api.take(queue) == ["b", "c"]


def test_an_event_comes_again_unless_the_client_opted_out(api, channel, queue):
    amqp.publish(channel, queue, "a")
    with api.open("GET", f"/queues/{queue}/events", lease=1).getresponse() as stream:
        assert [event(stream)[1]["redelivered"] for _ in range(2)] == [False, True]
    with api.open("GET", f"/queues/{queue}/events", ack="auto").getresponse() as stream:
        assert "lease" not in event(stream)[1]
        assert channel.queue_delete(queue).method.message_count == 0
        assert event(stream) == ("end", {"error": "not_found", "reason": f"queue '{queue}' was deleted"})
        assert stream.read() == b""


def test_roles_permissions_and_vhosts(site, queue):
    producer, consumer, limited = Api(site, "producer"), Api(site, "consumer"), Api(site, user="limited")
    assert str(site.ports["producer"]) in consumer.request("POST", f"/queues/{queue}", "x").json["reason"]
    assert producer.refusal(f"/queues/{queue}/fetch") == producer.refusal("/leases/x/ack") == (403, "wrong_port")
    assert limited.refusal(f"/queues/{queue}", "x") == limited.refusal(f"/queues/{queue}/fetch")
    assert limited.refusal("/exchanges/amq.topic/other.key", "x") == (403, "access_refused")
    assert limited.refusal("/exchanges/amq.topic/limited.key", "x", vhost="other") == (403, "access_refused")
    assert limited.post("/exchanges/amq.topic/limited.key", "x") == {"queues": 0}
    site.ctl("queue", "declare", queue, "-p", "other")
    producer.post(f"/queues/{queue}", "x", vhost="other")
    assert (consumer.take(queue), consumer.take(queue, vhost="other")) == ([], ["x"])


def test_a_stream_ends_when_its_user_loses_the_queue(site, queue):
    site.ctl("user", "add", queue, "--password-stdin", stdin=PASSWORD)
    site.ctl("permission", "set", queue, "", "", ".*")
    with Api(site, user=queue).open("GET", f"/queues/{queue}/events").getresponse() as stream:
        assert stream.status == 200
        site.ctl("--yes", "user", "delete", queue)
        assert event(stream)[1]["error"] == "access_refused"


def test_one_user_cannot_lease_all_the_memory(make_broker):
    broker = make_broker(config='[limits]\nmemory = "16MiB"')
    api = Api(broker)
    broker.ctl("queue", "declare", "q")
    for _ in range(3):
        api.post("/queues/q", b"x" * 1_100_000)
    leases = [api.fetch("q")[0] for _ in range(2)]
    assert api.refusal("/queues/q/fetch") == (429, "limit_reached")
    api.post(f"/leases/{leases[0]}/ack")
    assert len(api.take("q")) == 1


def test_the_description_is_served_and_valid(site):
    anonymous = Api(site, "producer")
    anonymous.headers = {}
    assert anonymous.request("GET", "/openapi.json").json == DESCRIPTION
    openapi_spec_validator.validate(DESCRIPTION)


@pytest.mark.parametrize("path", [path for path in DESCRIPTION["paths"] if path != "/openapi.json"])
def test_each_operation_works_up_to_its_described_limits(api, queue, path):
    [(method, operation)] = DESCRIPTION["paths"][path].items()

    def status(parameter=None, value=None):
        api.post("/batch", json.dumps([{"queue": queue, "body": "x"}] * 2))
        lease = api.fetch(queue)[0]
        given = {parameter["in"]: {parameter["name"]: value}} if parameter else {}
        target = path.format(queue=queue, exchange="amq.direct", key="k", id=lease)
        body = "[]" if "requestBody" in operation else None
        connection = api.open(method.upper(), target, body, given.get("header"), **given.get("query", {}))
        with connection.getresponse() as response:
            connection.close()
            return response.status

    assert status() == 200
    for parameter in map(resolve, operation["parameters"]):
        schema = parameter["schema"]
        allowed = [schema[key] for key in ("minimum", "maximum", "default") if key in schema] + schema.get("enum", [])
        refused = [schema[key] + step for key, step in (("minimum", -1), ("maximum", 1)) if key in schema]
        assert [status(parameter, value) for value in allowed] == [200] * len(allowed), parameter
        assert [status(parameter, value) for value in refused] == [400] * len(refused), parameter

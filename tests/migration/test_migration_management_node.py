"""The requests of AMQP 1.0's /management node, as RabbitMQ's clients for Java and .NET send them."""

import pytest
from amqp10 import proton_client
from amqp10.proton_client import Configure, proton

pytestmark = pytest.mark.timeout(400)


def paired(link):
    link.source.address = link.target.address = "/management"
    link.snd_settle_mode, link.properties = link.SND_SETTLED, {proton.symbol("paired"): True}


class Management:
    def __init__(self, server, credit=100, **options):
        self.client = proton_client.connect(server, **options)
        self.sender = self.client.create_sender("/management", name="pair", options=Configure(paired))
        self.receiver = self.client.create_receiver("/management", credit, name="pair", options=Configure(paired))

    def send(self, request, body=None):
        method, path = request.split()
        self.sender.send(proton.Message(body, id=request, subject=method, address=path, reply_to="$me"))

    def ask(self, request, body=None):
        self.send(request, body)
        reply = self.receiver.receive()
        assert reply.correlation_id == request
        return int(reply.subject), reply.body


def test_a_binding_with_arguments_is_found_and_removed(ours, name):
    node = Management(ours.server)
    assert node.ask(f"PUT /queues/{name}", {"arguments": {"x-max-length": 5}})[0] == 201
    for kind in ("a", "b"):
        ends = {"source": "amq.headers", "destination_queue": name, "binding_key": "k y"}
        assert node.ask("POST /bindings", {**ends, "arguments": {"kind": kind}}) == (204, None)
    _, found = node.ask(f"GET /bindings?src=amq.headers&dstq={name}&key=k%20y")
    [doomed] = [own for own in found if own["arguments"] == {"kind": "a"}]
    assert node.ask(f"DELETE {doomed['location']}") == (204, None)
    ours.server.restart(kill=True)
    assert [own["arguments"] for own in ours.server.ctl_json("binding", "list")] == [{"kind": "b"}]


def test_a_request_has_the_rights_of_its_user_and_its_port(ours):
    limited, producer = Management(ours.server, user="limited"), Management(ours.server, role="producer")
    assert producer.ask("PUT /queues/jobs", {})[0] == 201
    status, why = producer.ask("DELETE /queues/jobs")
    assert status == 403 and "consumer port" in why
    for request in ("GET /queues/jobs", "DELETE /queues/jobs/messages", "GET /bindings?src=amq.topic&dstq=jobs&key="):
        assert limited.ask(request)[0] == 403
    assert limited.ask("PUT /queues/own", {"exclusive": True})[0] == 201
    wrong = [("PUT /queues/own2", {"durabel": True}), ("PUT /queues/%ff", {}), ("PUT /queues/own2", "text")]
    assert [limited.ask(*request)[0] for request in wrong] == [400] * 3
    assert limited.ask("GET /nothing")[0] == limited.ask("GET /queues/own2")[0] == 404


def test_replies_wait_for_credit_in_order_and_within_a_limit(ours):
    node = Management(ours.server, credit=0)
    for number in range(300):
        node.send(f"PUT /queues/q{number}", {})
    assert [node.receiver.receive().body["name"] for _ in range(300)] == [f"q{number}" for number in range(300)]
    with pytest.raises(proton.ProtonException, match="wait for credit"):
        for _ in range(30):
            node.send("PUT /queues/large", {"arguments": {"note": "x" * 60_000}})
        node.client.wait(lambda: False)


def test_a_port_says_that_it_is_rabbitmq_only_when_told_to(ours, broker):
    products = [proton_client.connect(own).conn.remote_properties["product"] for own in (ours.server, broker)]
    assert products == ["RabbitMQ", "Pillarbox"]

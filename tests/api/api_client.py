"""Requests to a management API, ours or RabbitMQ's, and the users that the tests make them as."""

import requests
from support.definitions import PASSWORD, USER, permission, user
from support.system import HOST

# Each is named after its tag. `limited` may use only names that start with `own`, and `nobody` has no tag.
PEOPLE = {
    "users": [
        *(user(tag, PASSWORD, [tag]) for tag in ("management", "policymaker", "monitoring")),
        user("limited", PASSWORD, ["management"]),
        user("outsider", PASSWORD, ["administrator"]),
        user("nobody", PASSWORD),
    ],
    "permissions": [
        *map(permission, ("management", "policymaker", "monitoring", "nobody")),
        permission("limited", configure="^own", write=r"^own|^amq\.topic$", read="^own"),
    ],
    "topic_permissions": [{"user": "limited", "vhost": "/", "exchange": "amq.topic", "write": r"^own\.", "read": ""}],
}


class Api:
    def __init__(self, port, amqp_url):
        self.port = port
        self.amqp_url = amqp_url
        self.url = f"http://{HOST}:{port}"
        self.session = requests.Session()
        self.session.trust_env = False

    def send(self, method, path, body=None, *, user=USER, password=PASSWORD, **options):
        request = requests.Request(method, self.url, json=body, auth=(user, password), **options).prepare()
        request.url = f"{self.url}/api/{path}"  # as it is: the library would decode some escapes
        return self.session.send(request, timeout=60)

    def do(self, method, path, body=None, **options):
        reply = self.send(method, path, body, **options)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def get(self, path, **options):
        return self.do("GET", path, **options)

    def publish(self, key, payload, exchange="amq.default", **properties):
        assert self.do("POST", f"exchanges/%2F/{exchange}/publish", message(key, payload, **properties))["routed"]

    def payloads(self, queue):
        return [found["payload"] for found in self.get(f"pillarbox/queues/%2F/{queue}/messages?count=100")]


def message(key, payload="hello", encoding="string", **properties):
    return {"routing_key": key, "payload": payload, "payload_encoding": encoding, "properties": properties}


def getting(count=10, ackmode="ack_requeue_true", **more):
    return {"count": count, "ackmode": ackmode, "encoding": "auto", **more}

"""A client for HTTP messaging, which holds every reply to the OpenAPI description."""

import base64
import http.client
import json
import re
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jsonschema

from support.broker import Broker
from support.definitions import PASSWORD, USER
from support.system import HOST, ROOT

DESCRIPTION = json.loads((ROOT / "broker/protocols/http/openapi.json").read_text())


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    json: Any


def basic(user: str = USER, password: str = PASSWORD) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def resolve(part: dict[str, Any]) -> Any:
    if "$ref" not in part:
        return part
    _, components, kind, name = part["$ref"].split("/")
    return DESCRIPTION[components][kind][name]


def validate(value: Any, schema: dict[str, Any]) -> None:
    jsonschema.Draft202012Validator({**schema, "components": DESCRIPTION["components"]}).validate(value)


def check_reply(method: str, path: str, reply: Reply) -> None:
    for template, operations in DESCRIPTION["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path) and method.lower() in operations:
            responses = operations[method.lower()]["responses"]
            described = resolve(responses.get(str(reply.status)) or responses[f"{reply.status // 100}XX"])
            return validate(reply.json, described["content"][reply.headers["Content-Type"]]["schema"])
    assert reply.status >= 400, f"{method} {path} is not in the description"
    validate(reply.json, {"$ref": "#/components/schemas/Refusal"})


class Api:
    """Each request has a connection of its own, as with curl."""

    def __init__(self, broker: Broker, role: str = "both", user: str = USER, password: str = PASSWORD) -> None:
        self.port = broker.ports[role]
        self.headers = {"Authorization": basic(user, password)}

    def open(self, method: str, path: str, body: Any = None, headers: Any = None, **query: Any) -> Any:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=30)
        connection.request(method, f"{path}?{urlencode(query)}", body, self.headers | (headers or {}))
        return connection

    def request(self, method: str, path: str, body: Any = None, headers: Any = None, **query: Any) -> Reply:
        connection = self.open(method, path, body, headers, **query)
        response = connection.getresponse()
        reply = Reply(response.status, response.headers, json.loads(response.read()))
        connection.close()
        check_reply(method, path, reply)
        return reply

    def post(self, path: str, body: Any = None, headers: Any = None, **query: Any) -> Any:
        reply = self.request("POST", path, body, headers, **query)
        assert reply.status == 200, reply.json
        return reply.json

    def refusal(self, path: str, body: Any = None, headers: Any = None, **query: Any) -> tuple[int, str]:
        reply = self.request("POST", path, body, headers, **query)
        return reply.status, reply.json.get("error")

    def fetch(self, queue: str, **query: Any) -> tuple[str, list[dict[str, Any]]]:
        answer = self.post(f"/queues/{queue}/fetch", **query)
        return answer["lease"], answer["messages"]

    def take(self, queue: str, **query: Any) -> list[str]:
        """Fetches and acknowledges, and gives the bodies."""
        lease, messages = self.fetch(queue, **{"max": 1000, **query})
        if lease:
            self.post(f"/leases/{lease}/ack")
        return [message["body"] for message in messages]

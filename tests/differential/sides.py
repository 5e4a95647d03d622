"""Plays operations on one broker, and gathers all that the broker says in answer, in a form that can be compared."""

import re
from dataclasses import dataclass, field
from typing import Any

from support.amqp import Method, RawConnection

CLIENTS = 3
# Each client works on one channel: channels that end together give back their messages in no fixed order.
WORK, PROBE = 1, 2
# Names that the broker makes up are replaced by the order in which they were first seen.
GENERATED = re.compile(r"amq\.(gen-|ctag-|rabbitmq\.reply-to\.).+", re.DOTALL)
# Nothing may be sent between these and their answers.
AWAITED = ("channel.close", "connection.close", "connection.update-secret", "tx.commit")
SYNC = {"exchange": "amq.direct", "passive": True}


@dataclass
class Operation:
    client: int
    name: str
    fields: dict[str, Any] = field(default_factory=dict)
    properties: dict[str, Any] = field(default_factory=dict)
    body: bytes = b""

    def __str__(self):
        fields = [name if value is True else f"{name}={value!r}" for name, value in self.fields.items() if value]
        content = [f"{self.properties}", f"{self.body[:12]!r}/{len(self.body)}"] if self.name == "basic.publish" else []
        return " ".join([f"client {self.client}:", self.name, *fields, *content])


@dataclass
class Outcome:
    """What one operation led to. Order is kept within each list; between lists a broker is free."""

    replies: list[tuple[str, dict]] = field(default_factory=list)
    deliveries: list[list[tuple[str, dict]]] = field(default_factory=lambda: [[] for _ in range(CLIENTS)])
    confirms: list[tuple[int, int, str]] = field(default_factory=list)
    # Ready messages and consumers, or the code of the refusal.
    queues: dict[str, Any] = field(default_factory=dict)

    def lines(self):
        yield from (f"reply {name} {fields}" for name, fields in self.replies)
        for client, events in enumerate(self.deliveries):
            yield from (f"to client {client}: {name} {fields}" for name, fields in events)
        yield from (f"to client {client}: {name} {number}" for client, number, name in self.confirms)
        yield from (f"queue {name}: {state}" for name, state in sorted(self.queues.items()))


class Client:
    def __init__(self, server, vhost, frame_max):
        self.connection = RawConnection(server).open(vhost, frame_max=frame_max)
        self.connection.call(PROBE, "channel.open")
        self.reset_channel()

    def reset_channel(self):
        self.confirming = False
        self.published = 0
        self.unconfirmed = set()


class Side:
    def __init__(self, server, vhost):
        self.server, self.vhost = server, vhost
        self.clients = [self._connect(index) for index in range(CLIENTS)]
        self.aliases = {}
        # For each queue that may exist, the client that last declared it, which may also look at an exclusive one.
        self.declarers = {}
        self.outcome = Outcome()

    def close(self, queues, exchanges):
        """Leaves the vhost as it was found."""
        for client in self.clients:
            client.connection.send(0, "connection.close", code=200)
            while client.connection.read().name != "connection.close-ok":
                pass
            client.connection.drop()
        with RawConnection(self.server).open(self.vhost) as connection:
            for queue in {*queues, *map(self._real, self.declarers)}:
                connection.send(1, "queue.delete", queue=queue)
                if connection.read().name == "channel.close":  # An exclusive one, on its way out.
                    connection.send(1, "channel.close-ok")
                    connection.call(1, "channel.open")
            for exchange in exchanges:
                connection.call(1, "exchange.delete", exchange=exchange)

    def play(self, operation):
        self.outcome = Outcome()
        index, name = operation.client, operation.name
        client = self.clients[index]
        fields = {key: self._real(value) for key, value in operation.fields.items()}
        if name == "basic.publish":
            client.connection.publish(WORK, operation.body, operation.properties, **fields)
            if client.confirming:
                client.published += 1
                client.unconfirmed.add(client.published)
        else:
            client.connection.send(0 if name.startswith("connection.") else WORK, name, **fields)
        if name in AWAITED:
            while self._handle(index, client.connection.read()) not in (
                name + "-ok",
                "channel.close",
                "connection.close",
            ):
                pass
        refused = self._sync(index, after_declare=name == "exchange.declare" and not fields.get("no_wait"))
        if name == "confirm.select" and not refused:
            client.confirming = True
        if name == "queue.declare" and not refused:
            declared = self.outcome.replies[0][1] if self.outcome.replies else operation.fields
            self.declarers[declared["queue"]] = index
        while self.clients[index].unconfirmed:
            self._handle(index, self.clients[index].connection.read())
        self.settle()

    def settle(self):
        """Goes round the queues and clients until a round shows nothing new."""
        before = None
        while before != (before := list(self.outcome.lines())):
            self.outcome.queues = {queue: self._probe(index, queue) for queue, index in self.declarers.items()}
            for index in range(CLIENTS):
                self._sync(index)

    def forget_missing_queues(self):
        self.declarers = {queue: index for queue, index in self.declarers.items() if self.outcome.queues[queue] != 404}

    def _connect(self, index):
        return Client(self.server, self.vhost, frame_max=(8192, 10000, 131072)[index])

    def _sync(self, index, after_declare=False):
        """Reads up to the answer to a harmless request. Returns whether the broker closed something instead."""
        connection = self.clients[index].connection
        connection.send(WORK, "exchange.declare", **SYNC)
        while True:
            method = connection.read()
            if method.name == "exchange.declare-ok":
                if not after_declare:
                    return False
                after_declare = False
            if self._handle(index, method) in ("channel.close", "connection.close"):
                return True

    def _probe(self, index, queue):
        connection = self.clients[index].connection
        connection.send(PROBE, "queue.declare", queue=self._real(queue), passive=True)
        while (method := connection.read()).channel != PROBE:
            self._handle(index, method)
        if method.name == "channel.close":
            self._reopen(index, PROBE, answer=True)
            return method["code"]
        return method["messages"], method["consumers"]

    def _reopen(self, index, channel, answer):
        connection = self.clients[index].connection
        if answer:
            connection.send(channel, "channel.close-ok")
        connection.send(channel, "channel.open")
        while (method := connection.read()).name != "channel.open-ok":
            self._handle(index, method)

    def _handle(self, index, method: Method):
        client, name = self.clients[index], method.name
        if name in ("basic.ack", "basic.nack"):
            tag = method["tag"]
            covered = {number for number in client.unconfirmed if number <= tag} if method["multiple"] else {tag}
            client.unconfirmed -= covered
            self.outcome.confirms = sorted(self.outcome.confirms + [(index, number, name) for number in covered])
            return name
        events = self.outcome.deliveries[index] if name in ("basic.deliver", "basic.cancel") else self.outcome.replies
        events.append((name, self._describe(method)))
        if name == "basic.cancel":  # A queue's consumers are told in no fixed order.
            events.sort(key=lambda event: event[1]["consumer"] if event[0] == "basic.cancel" else "")
        elif name in ("channel.close", "channel.close-ok"):
            client.reset_channel()
            self._reopen(index, WORK, answer=name == "channel.close")
        elif name in ("connection.close", "connection.close-ok"):
            if name == "connection.close":
                client.connection.send(0, "connection.close-ok")
            client.connection.drop()
            self.clients[index] = self._connect(index)
        return name

    def _describe(self, method):
        # Each broker explains in its own words, but the code and the method that caused it must agree.
        fields = {name: value for name, value in method.fields.items() if name != "text"}
        if method.body_frames or method.properties:
            body = method.body
            fields |= {"properties": method.properties, "body": body if len(body) < 40 else (len(body), hash(body))}
        for death in fields.get("properties", {}).get("headers", {}).get("x-death", []):
            death["time"] = death["time"].letter
        return self._canonical(fields)

    def _canonical(self, value):
        match value:
            case dict():
                return {name: self._canonical(value[name]) for name in sorted(value)}
            case list():
                return [self._canonical(item) for item in value]
            case str() if generated := GENERATED.fullmatch(value):
                return self.aliases.setdefault(value, f"<{generated[1]}{len(self.aliases)}>")
        return value

    def _real(self, value):
        return next((real for real, alias in self.aliases.items() if alias == value), value)

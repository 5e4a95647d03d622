"""Makes up operations from a seed: mostly valid ones, going by what both brokers have said so far, and some not.

It stays clear of races, which would make RabbitMQ disagree with itself, and of the differences in
docs/protocols/rabbitmq.md.
"""

import random
from dataclasses import dataclass, field

from sides import CLIENTS, Operation, Outcome
from support.amqp_codec import Typed
from support.definitions import USER

QUEUES = ["q0", "q1", "q2", "q3"]
EXCHANGES = ["e0", "e1", "e2", "e3"]
STANDARD_EXCHANGES = ["amq.direct", "amq.fanout", "amq.topic", "amq.headers", "amq.match"]
# Dead letters from two queues would race, so each queue has a sink of its own, and an exchange that leads there.
SINKS = [f"{queue}.dead" for queue in QUEUES]
REPLY_TO = "amq.rabbitmq.reply-to"

KEYS = ["", "a", "b", "a.b", "a.c", "a.b.c", "a..b", "b.b", "é"]
PATTERNS = [*KEYS, "#", "#", "*", "a.*", "a.#", "#.b", "*.*", "#.b.#", "a.*.b", "*.#", "#.#.c", "a*"]
HEADER_VALUES = ["1", "2", 1, Typed("I", 1), True, None]
ANY_VALUES = [
    *(Typed(letter, 7) for letter in "bBsuIiT"),
    *(Typed("f", 1.5), Typed("d", -0.25), Typed("D", (2, 314)), -(2**63), False, None, b"\0\xff", "\udcff", ""),
    *([], [1, "two", [None]], {}, {"z": {"y": Typed("s", -1)}, "a": []}),
]
BAD_QUEUE_ARGUMENTS = [
    *({name: value} for name in ("x-message-ttl", "x-max-length", "x-max-length-bytes") for value in (-1, "1")),
    *({"x-expires": 0}, {"x-max-priority": 256}, {"x-max-priority": "1"}, {"x-overflow": "sideways"}),
    *({"x-dead-letter-exchange": 1}, {"x-dead-letter-routing-key": "k"}, {"x-single-active-consumer": "yes"}),
]
BAD_PROPERTIES = [
    *({"user_id": "other"}, {"expiration": "-1"}, {"expiration": "soon"}),
    *({"headers": {"CC": "a"}}, {"reply_to": REPLY_TO}),
]


@dataclass
class Channel:
    unacked: list[int] = field(default_factory=list)
    # From consumer tag to queue.
    consumers: dict[str, str] = field(default_factory=dict)
    transactional: bool = False
    has_shared_limit: bool = False
    # The consumers that have had deliveries. None stands for gets.
    sources: set[str | None] = field(default_factory=set)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.channels = [Channel() for _ in range(CLIENTS)]
        self.queues = {}
        self.exchanges = {}
        self.bindings = []
        self.reply_addresses = []
        self.serial = 0
        weights = {
            self.declare_queue: 6,
            self.declare_exchange: 4,
            self.bind_queue: 9,
            self.bind_exchange: 3,
            self.unbind: 2,
            self.delete_queue: 1,
            self.delete_exchange: 1,
            self.purge: 1,
            self.publish: 35,
            self.get: 10,
            self.consume: 6,
            self.cancel: 2,
            self.settle: 14,
            self.qos: 3,
            self.recover: 1,
            self.select_mode: 2,
            self.end_transaction: 8,
            self.close: 1,
            self.rare: 1,
        }
        # Each seed leans on some operations and drops others, which reaches states that an even mix seldom does.
        essential = (self.declare_queue, self.publish)
        self.weights = {
            make: weight * (1 if make in essential else self.pick([0, 1, 1, 1, 2])) for make, weight in weights.items()
        }

    def set_up(self):
        for sink in SINKS:
            yield Operation(0, "queue.declare", {"queue": sink, "durable": True})
            yield Operation(0, "exchange.declare", {"exchange": sink, "type": "fanout"})
            yield Operation(0, "queue.bind", {"queue": sink, "exchange": sink})

    def next(self):
        while True:
            client = self.random.randrange(CLIENTS)
            [make] = self.random.choices(list(self.weights), list(self.weights.values()))
            if len(self.queues) < len(SINKS) + 2 and self.chance(0.5):
                make = self.declare_queue
            if made := make(self.channels[client]):
                return Operation(client, *made)

    def learn(self, operation: Operation, outcome: Outcome):
        channel, fields = self.channels[operation.client], operation.fields
        replies = dict(outcome.replies)
        if any(name.endswith((".close", ".close-ok")) for name in replies):
            self.channels[operation.client] = Channel()
        elif operation.name == "queue.declare" and not fields.get("passive"):
            self.queues.setdefault(replies.get("queue.declare-ok", fields)["queue"], fields)
        elif operation.name == "exchange.declare" and not fields.get("passive") and fields["exchange"] in EXCHANGES:
            self.exchanges[fields["exchange"]] = fields
        elif operation.name == "exchange.delete":
            self.exchanges.pop(fields["exchange"], None)
        elif operation.name.endswith(".bind") and fields.get("queue") not in SINKS:
            self.bindings.append((operation.name, fields))
        elif operation.name == "basic.consume":
            channel.consumers[replies.get("basic.consume-ok", fields)["consumer"]] = fields["queue"]
        elif operation.name == "basic.cancel":
            channel.consumers.pop(fields["consumer"], None)
        elif "basic.get-ok" in replies and not fields["no_ack"]:
            channel.unacked.append(replies["basic.get-ok"]["tag"])
            channel.sources.add(None)
        elif operation.name == "tx.select":
            channel.transactional = True
        elif operation.name.startswith("basic.recover"):
            channel.unacked.clear()

        for receiver, events in zip(self.channels, outcome.deliveries, strict=True):
            for name, event in events:
                if name == "basic.cancel":
                    receiver.consumers.pop(event["consumer"], None)
                elif not event["consumer"].startswith("auto"):
                    receiver.unacked.append(event["tag"])
                    receiver.sources.add(event["consumer"])
        for _, event in [*outcome.replies, *sum(outcome.deliveries, [])]:
            if (address := event.get("properties", {}).get("reply_to", "")).startswith("<"):
                self.reply_addresses.append(address)
        self.queues = {name: made for name, made in self.queues.items() if outcome.queues.get(name, 404) != 404}

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(list(choices))

    def flags(self, **probabilities):
        return {name: self.chance(probability) for name, probability in probabilities.items()}

    def some(self, probability, **candidates):
        return {name: value for name, value in candidates.items() if self.chance(probability)}

    def integer(self, *values):
        return Typed(self.pick("bsIl"), self.pick(values))

    def queue(self, sinks=False):
        existing = [name for name in self.queues if name not in SINKS or (sinks and self.chance(0.4))]
        return self.pick(existing if existing and self.chance(0.95) else [*QUEUES, "missing"])

    def exchange(self):
        if self.chance(0.06):
            return self.pick([*EXCHANGES, "", "amq.missing"])
        return self.pick(self.exchanges if self.exchanges and self.chance(0.8) else STANDARD_EXCHANGES)

    def queue_arguments(self, queue):
        if self.chance(0.05):
            return self.pick(BAD_QUEUE_ARGUMENTS)
        arguments = {
            "x-max-length": self.integer(0, 1, 2, 3, 5),
            "x-max-length-bytes": self.integer(10, 25, 100),
            "x-overflow": self.pick(["drop-head", "reject-publish", "reject-publish-dlx"]),
            "x-max-priority": self.integer(1, 3, 10),
            "x-message-ttl": self.pick([0, 600_000, 700_000]),
            "x-expires": 600_000,
            "x-single-active-consumer": self.chance(0.8),
            "x-queue-type": "classic",
        }
        arguments = self.some(self.pick([0, 0.15, 0.3]), **arguments)
        if "x-max-priority" in arguments:  # RabbitMQ drops the most urgent message of a full priority queue.
            arguments.setdefault("x-overflow", "reject-publish")
        if queue in QUEUES and self.chance(0.5):
            exchange, key = self.pick(
                [(f"{queue}.dead", None), (f"{queue}.dead", "k"), ("", f"{queue}.dead"), ("", queue), ("missing", None)]
            )
            arguments |= {"x-dead-letter-exchange": exchange} | ({"x-dead-letter-routing-key": key} if key else {})
        return arguments

    def is_exclusive(self, queue):
        return self.queues.get(queue, {}).get("exclusive", False)

    def binding_arguments(self, source, may_be_bad=True):
        if source not in ("amq.headers", "amq.match") and self.exchanges.get(source, {}).get("type") != "headers":
            return self.some(0.1, note="1")
        mode = self.pick(["all", "any", "all-with-x", "any-with-x"] * 5 + ["most", 1] * may_be_bad)
        return self.some(0.8, **{"x-match": mode}) | self.matched_headers()

    def matched_headers(self):
        return self.some(0.4, **{name: self.pick(HEADER_VALUES) for name in ("h", "i", "x-h")})

    def properties(self):
        properties = self.some(
            self.pick([0, 0.1, 0.6]),
            content_type="text/plain",
            content_encoding="utf-8",
            correlation_id="c\udcfe",
            reply_to="elsewhere",
            expiration="900000",
            message_id="id",
            timestamp=self.pick([0, 1_700_000_000]),
            type="t",
            user_id=USER,
            app_id="",
        )
        properties |= self.some(0.4, delivery_mode=self.pick([1, 2]), priority=self.pick([0, 1, 2, 3, 200]))
        if self.chance(0.5):
            extra_keys = {
                name: [self.pick(KEYS + QUEUES) for _ in range(self.pick([0, 1, 2]))] for name in ("CC", "BCC")
            }
            properties["headers"] = (
                self.matched_headers() | self.some(0.3, value=self.pick(ANY_VALUES)) | self.some(0.15, **extra_keys)
            )
        return properties

    def declare_queue(self, _):
        if self.chance(0.1):
            return "queue.declare", {"queue": self.pick([self.queue(), ""]), "passive": True, "durable": True}
        queue = self.pick([*QUEUES * 5, "", "", "amq.q"])
        fields = {"queue": queue} | self.flags(durable=0.5, exclusive=0.1, auto_delete=0.15, no_wait=0.1 * bool(queue))
        fields["arguments"] = self.queue_arguments(queue)
        if self.chance(0.02) and (fields["exclusive"] or not fields["durable"]):
            fields["arguments"] = {"x-queue-type": "quorum"}
        if queue in self.queues and self.chance(0.8):
            fields |= {name: value for name, value in self.queues[queue].items() if self.chance(0.9)}
        return "queue.declare", fields

    def declare_exchange(self, _):
        exchange = self.pick([*EXCHANGES * 5, "", "amq.direct", "amq.missing"])
        kind = self.pick(
            ["direct", "fanout", "topic", "topic", "headers"] * 6 + ["unheard-of"] * (exchange in EXCHANGES)
        )
        fields = {"exchange": exchange, "type": kind}
        fields |= self.flags(passive=0.1, durable=0.5, auto_delete=0.2, internal=0.1, no_wait=0.1)
        fields["arguments"] = self.some(0.3, **{"alternate-exchange": self.pick([*EXCHANGES, "amq.fanout"] * 4 + [1])})
        if exchange in self.exchanges and self.chance(0.8):
            fields |= {name: value for name, value in self.exchanges[exchange].items() if self.chance(0.9)}
        return "exchange.declare", fields

    def bind_queue(self, _):
        exchange = self.exchange()
        fields = {"queue": self.queue(), "exchange": exchange, "key": self.pick(PATTERNS)}
        arguments = self.binding_arguments(exchange, may_be_bad=not self.is_exclusive(fields["queue"]))
        return "queue.bind", fields | self.flags(no_wait=0.1) | {"arguments": arguments}

    def bind_exchange(self, _):
        source, destination = self.exchange(), self.exchange()
        if source in STANDARD_EXCHANGES and destination in STANDARD_EXCHANGES:
            return None  # It would outlive the run.
        fields = {"source": source, "destination": destination, "key": self.pick(PATTERNS)}
        return "exchange.bind", fields | self.flags(no_wait=0.1) | {"arguments": self.binding_arguments(source)}

    def unbind(self, channel):
        made = self.pick(self.bindings) if self.bindings and self.chance(0.8) else None
        name, fields = made or self.bind_exchange(channel) or self.bind_queue(channel)
        if self.is_exclusive(fields.get("queue")):
            return None
        return name.replace("bind", "unbind"), {key: value for key, value in fields.items() if key != "no_wait"}

    def delete_queue(self, _):
        return "queue.delete", {"queue": self.queue()} | self.flags(if_unused=0.3, if_empty=0.3, no_wait=0.1)

    def delete_exchange(self, _):
        return "exchange.delete", {"exchange": self.exchange()} | self.flags(if_unused=0.5, no_wait=0.1)

    def purge(self, _):
        return "queue.purge", {"queue": self.pick([self.queue(sinks=True)] * 4 + [""])} | self.flags(no_wait=0.1)

    def publish(self, channel):
        self.serial += 1
        fields = {"exchange": self.exchange(), "key": self.pick(KEYS)} | self.flags(mandatory=0.3, immediate=0.003)
        properties = self.properties()
        if self.chance(0.5):
            fields |= {"exchange": "", "key": self.queue()}
        elif self.bindings and self.chance(0.7):
            _, binding = self.pick(self.bindings)
            fields["exchange"] = binding.get("exchange", binding.get("source"))
            fields |= self.some(0.5, key=binding["key"])
        if REPLY_TO in channel.consumers.values() and self.chance(0.5):
            properties["reply_to"] = REPLY_TO
        elif fields["exchange"] == "" and self.chance(0.05):  # One fault at a time: either may be reported.
            properties |= self.pick(BAD_PROPERTIES)
        if self.reply_addresses and self.chance(0.15):
            fields = {"exchange": "", "key": self.pick(self.reply_addresses)}
            properties.pop("headers", None)
        body = f"m{self.serial}".encode() * self.pick([1] * 12 + [0, 4, 3000])
        return "basic.publish", fields, properties, body

    def get(self, channel):
        # RabbitMQ counts these against a channel's shared limit when it is set, and never takes them off again.
        no_ack = channel.has_shared_limit or self.chance(0.3)
        return "basic.get", {"queue": self.pick([self.queue(sinks=True)] * 20 + [""]), "no_ack": no_ack}

    def consume(self, channel):
        self.serial += 1
        # Deliveries from two queues would race for the channel's tags.
        queue = next(iter(channel.consumers.values()), None) or self.pick([self.queue(sinks=True)] * 12 + [REPLY_TO])
        fields = self.flags(no_ack=0.9 if queue == REPLY_TO else 0.25, exclusive=0.08, no_local=0.05, no_wait=0.1)
        if fields["no_ack"] and channel.has_shared_limit:
            return None
        tag = f"{'auto' if fields['no_ack'] else 'c'}{self.serial}"
        if self.chance(0.15) and not fields["no_ack"] and not fields["no_wait"]:
            tag = self.pick(["", "", *channel.consumers])
        # Among equals, turns are fair but their order is not promised. So all priorities differ.
        priority = self.random.randrange(-5, 5) * 10_000 + self.serial
        single = self.queues.get(queue, {}).get("arguments", {}).get("x-single-active-consumer")
        if queue in SINKS and not fields["exclusive"] and self.chance(0.1):
            priority = "high"
        arguments = {} if single else {"x-priority": priority}
        return "basic.consume", {"queue": queue, "consumer": tag, "arguments": arguments} | fields

    def cancel(self, channel):
        if channel.consumers or self.chance(0.2):
            return "basic.cancel", {"consumer": self.pick(channel.consumers or ["missing"])} | self.flags(no_wait=0.1)

    def settle(self, channel):
        if not channel.unacked and self.chance(0.97):
            return None
        name = self.pick(["basic.ack", "basic.nack", "basic.reject"])
        tag = self.pick(channel.unacked if channel.unacked and self.chance(0.92) else [0, 0, 1, 999])
        fields = {"tag": tag} | ({} if name == "basic.reject" else self.flags(multiple=0.3))
        if name == "basic.nack" and len(channel.sources) > 1:  # As in `recover`.
            fields["multiple"] = False
        # Under a shared limit, a message on its way back races with the next one for the room that it left.
        fields |= {} if name == "basic.ack" or channel.has_shared_limit else self.flags(requeue=0.5)
        if not channel.transactional or self.chance(0.8):
            covered = range(1, tag + 1 if tag else 1_000_000) if fields.get("multiple") else [tag]
            channel.unacked = [other for other in channel.unacked if other not in covered]
        return name, fields

    def qos(self, channel):
        no_ack = any(tag.startswith("auto") for tag in channel.consumers)
        shared = self.chance(0.35) and not (None in channel.sources or channel.transactional or no_ack)
        channel.has_shared_limit |= shared
        return "basic.qos", {"count": self.pick([0, 1, 1, 2, 3]), "is_global": shared} | self.some(0.02, size=1000)

    def recover(self, channel):
        # RabbitMQ requeues the share of each source by itself, so a waiting consumer gets them out of order.
        if not channel.has_shared_limit and len(channel.sources) < 2:
            return self.pick(["basic.recover"] * 3 + ["basic.recover-async"]), self.flags(requeue=0.9)

    def select_mode(self, _):
        return ("tx.select", {}) if self.chance(0.4) else ("confirm.select", self.flags(no_wait=0.2))

    def end_transaction(self, channel):
        if channel.transactional or self.chance(0.02):
            return self.pick(["tx.commit", "tx.commit", "tx.rollback"]), {}

    def close(self, _):
        return self.pick(["channel.close", "channel.close", "connection.close"]), {"code": 200}

    def rare(self, _):
        return self.pick(
            [
                ("channel.flow", {"active": True}),
                ("channel.flow", {"active": False}),
                ("channel.open", {}),
                ("connection.update-secret", {"secret": "a token", "reason": "renewal"}),
            ]
        )

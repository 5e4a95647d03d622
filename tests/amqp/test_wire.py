"""Frames, the handshake and heartbeats."""

import struct
import time

import pytest
from support import amqp_codec as codec
from support.amqp import RawConnection
from support.amqp_codec import Typed
from support.definitions import PASSWORD, USER

EVERY_TYPE = {
    "t": True,
    "b": Typed("b", -128),
    "B": Typed("B", 255),
    "s": Typed("s", -32768),
    "u": Typed("u", 65535),
    "I": Typed("I", -(2**31)),
    "i": Typed("i", 2**32 - 1),
    "l": -(2**63),
    "f": Typed("f", 1.5),
    "d": Typed("d", -1e300),
    "D": Typed("D", (2, 314)),
    "S": "not UTF-8: \udcff\udcfe",
    "A": [1, Typed("b", 1), ["nested"], {"in": None}],
    "T": Typed("T", 2**64 - 1),
    "F": {"z": Typed("s", 1), "a": {"deeper": []}},
    "V": None,
    "x": b"\0\xff",
}


def own_queue(raw):
    return raw.call(1, "queue.declare", exclusive=True)["queue"]


def get(raw, queue, channel=1):
    return raw.call(channel, "basic.get", queue=queue, no_ack=True)


def content(channel, queue, body):
    method = codec.method_frame(channel, "basic.publish", key=queue)
    return [method, codec.header_frame(channel, len(body), {}), codec.frame(codec.BODY, channel, body)]


@pytest.mark.parametrize("header", [b"AMQP\0\0\x08\x07", b"AMQP\x09\x09\x09\x09"])
def test_unknown_protocol_header_gets_a_known_one(raw, header):
    raw.socket.sendall(header)
    assert raw.reader.read(8) in (b"AMQP\0\0\x09\x01", b"AMQP\x03\x01\0\0")
    with pytest.raises(EOFError):
        raw.read()


def test_start_lists_capabilities_and_mechanisms(raw):
    start = raw.greet()
    offered = {name for name, value in start["properties"]["capabilities"].items() if value is True}
    assert offered >= {
        *("publisher_confirms", "exchange_exchange_bindings", "basic.nack", "consumer_cancel_notify"),
        *("connection.blocked", "consumer_priorities", "authentication_failure_close", "per_consumer_qos"),
        "direct_reply_to",
    }
    assert {"PLAIN", "AMQPLAIN"} <= set(start["mechanisms"].split())


@pytest.mark.pillarbox_only
def test_announces_its_own_name(raw):
    assert raw.greet()["properties"]["product"] == "Pillarbox"


def test_amqplain(raw):
    raw.open(mechanism="AMQPLAIN", response=codec.encode_table({"LOGIN": USER, "PASSWORD": PASSWORD}))
    assert own_queue(raw).startswith("amq.gen-")


@pytest.mark.parametrize("user", [USER, "nobody"])
def test_wrong_password(raw, user):
    raw.log_in(f"\0{user}\0wrong")
    assert raw.expect("connection.close")["code"] == 403


def test_wrong_password_without_the_capability_only_closes(raw):
    raw.log_in(f"\0{USER}\0wrong", capabilities=())
    with pytest.raises(EOFError):
        raw.read()


def test_properties_and_every_field_type_arrive_as_sent(raw):
    queue = own_queue(raw.open())
    properties = {
        **dict.fromkeys(["content_type", "content_encoding", "correlation_id", "reply_to"], "\udcff"),
        **dict.fromkeys(["message_id", "type", "app_id", "cluster_id"], "x" * 255),
        **{"delivery_mode": 2, "priority": 255, "expiration": "600000", "timestamp": 2**64 - 1, "user_id": USER},
        "headers": dict(sorted(EVERY_TYPE.items())),
    }
    raw.publish(1, b"\0\xce", properties, key=queue)
    message = get(raw, queue)
    assert (message.properties, message.body) == (properties, b"\0\xce")
    assert message.encoded_properties == codec.encode_properties(properties)


@pytest.mark.parametrize("frame_max", [pytest.param(4096, marks=pytest.mark.pillarbox_only), 8192])
def test_bodies_are_cut_again_for_a_smaller_frame_max(server, raw, frame_max):
    queue, body = own_queue(raw.open(frame_max=frame_max)), bytes(range(256)) * 2000
    raw.call(1, "basic.consume", queue=queue, no_ack=True)
    with RawConnection(server).open() as producer:
        producer.publish(1, body, key=queue)
        message = raw.expect("basic.deliver")
    assert message.body == body
    assert max(map(len, message.body_frames)) <= frame_max - 8


def test_a_frame_may_be_eight_bytes_over(raw):
    queue = own_queue(raw.open(frame_max=8192))
    raw.socket.sendall(b"".join(content(1, queue, b"x" * 8192)))
    assert get(raw, queue).body == b"x" * 8192
    raw.socket.sendall(b"".join(content(1, queue, b"x" * 8193)))
    assert raw.expect("connection.close")["code"] == 501


def test_empty_body_has_no_body_frame(raw):
    queue = own_queue(raw.open())
    raw.publish(1, b"", key=queue)
    assert get(raw, queue).body_frames == []
    raw.call(1, "channel.close", code=200)


def test_content_of_channels_may_interleave(raw):
    queue = own_queue(raw.open())
    raw.call(2, "channel.open")
    raw.socket.sendall(b"".join(sum(zip(content(1, queue, b"one"), content(2, queue, b"two"), strict=True), ())))
    raw.call(1, "basic.consume", queue=queue, no_ack=True)
    assert {raw.expect("basic.deliver").body for _ in range(2)} == {b"one", b"two"}


def test_frames_may_arrive_a_byte_at_a_time(raw):
    queue = own_queue(raw.open())
    for byte in b"".join(content(1, queue, b"slow")):
        raw.socket.sendall(bytes([byte]))
        time.sleep(0.001)
    assert get(raw, queue).body == b"slow"


def test_heartbeats_come_every_half_interval_and_silence_closes(raw):
    raw.open(heartbeat=1)
    kinds = []
    with pytest.raises(EOFError):
        while True:
            kinds.append(raw.read_frame()[0])
    # Two or three silent intervals hold four to six. The margin is for a busy machine.
    assert 2 <= kinds.count(codec.HEARTBEAT) <= 8


def test_any_traffic_counts_as_a_heartbeat(raw):
    queue = own_queue(raw.open(heartbeat=1))
    for _ in range(14):
        raw.publish(1, b"alive", key=queue)
        time.sleep(0.25)
    assert raw.call(1, "queue.purge", queue=queue)["messages"] == 14


def test_no_wait_has_no_reply_but_errors_still_close(raw, name):
    raw.open()
    raw.send(1, "exchange.declare", exchange=name, type="fanout", auto_delete=True, no_wait=True)
    raw.send(1, "queue.declare", queue=name, exclusive=True, no_wait=True)
    raw.send(1, "queue.bind", queue=name, exchange=name, no_wait=True)
    raw.publish(1, b"routed", exchange=name)
    assert get(raw, name).body == b"routed"
    raw.send(1, "queue.bind", queue=name, exchange="missing", no_wait=True)
    close = raw.expect("channel.close")
    assert (close["code"], close["class_id"], close["method_id"]) == (404, 50, 20)


def test_frames_after_the_brokers_channel_close_are_dropped(raw):
    queue = own_queue(raw.open())
    raw.send(1, "queue.declare", queue="missing", passive=True)
    raw.expect("channel.close")
    raw.publish(1, b"late", key=queue)
    raw.send(1, "queue.delete", queue=queue)
    raw.send(1, "channel.close-ok")
    raw.call(1, "channel.open")
    assert raw.call(1, "queue.declare", queue=queue, passive=True)["messages"] == 0


def test_both_sides_may_close_a_channel_at_once(raw):
    raw.open().send(1, "queue.declare", queue="missing", passive=True)
    raw.expect("channel.close")
    raw.call(1, "channel.close", code=200)
    raw.send(1, "channel.close-ok")
    raw.call(2, "channel.open")
    raw.call(0, "connection.close", code=200)


@pytest.mark.parametrize(
    "queue", ["q" * 255, pytest.param("€" * 85, marks=pytest.mark.pillarbox_only)], ids=["ascii", "utf8"]
)
def test_long_reply_text_is_cut_between_characters(raw, queue):
    raw.open().send(1, "queue.declare", queue=queue, passive=True)
    close = raw.expect("channel.close")
    assert close["code"] == 404
    assert 200 < len(close["text"].encode(errors="strict")) <= 255


PUBLISH = codec.method_frame(1, "basic.publish", key="nowhere")
HEADER = codec.header_frame(1, 2, {})
BAD_FRAMES = {
    "no end mark": (codec.method_frame(1, "tx.select")[:-1] + b"\0", 501),
    "unknown frame type": (codec.frame(9, 1, b""), 501),
    "heartbeat on a channel": (codec.frame(codec.HEARTBEAT, 1, b""), 505),
    "header with no publish": (HEADER, 505),
    "body with no header": (PUBLISH + codec.frame(codec.BODY, 1, b"xx"), 505),
    "method inside content": (PUBLISH + HEADER + PUBLISH, 505),
    "channel that is not open": (codec.method_frame(7, "tx.select"), 504),
    "channel opened twice": (codec.method_frame(1, "channel.open"), 504),
    "method that is cut short": (codec.frame(codec.METHOD, 1, struct.pack(">HH", 50, 10)), 501),
    "immediate": (codec.method_frame(1, "basic.publish", immediate=True) + codec.header_frame(1, 0, {}), 540),
}


@pytest.mark.parametrize("case", BAD_FRAMES)
def test_a_bad_frame_closes_its_connection_and_no_other(server, raw, case):
    frames, code = BAD_FRAMES[case]
    with RawConnection(server).open() as bystander:
        queue = own_queue(bystander)
        raw.open().socket.sendall(frames)
        assert raw.expect("connection.close")["code"] == code
        bystander.publish(1, b"unharmed", key=queue)
        assert get(bystander, queue).body == b"unharmed"


def test_return_comes_before_the_confirm(raw):
    raw.open().call(1, "confirm.select")
    raw.publish(1, b"back", {"type": "t"}, key="nowhere", mandatory=True)
    returned = raw.expect("basic.return")
    assert (returned["code"], returned["key"], returned.properties, returned.body) == (
        312,
        "nowhere",
        {"type": "t"},
        b"back",
    )
    assert raw.expect("basic.ack")["tag"] == 1


@pytest.mark.parametrize("capable", [True, False])
def test_cancel_goes_only_to_a_client_with_the_capability(raw, channel, queue, capable):
    raw.open(capabilities=("consumer_cancel_notify",) if capable else ())
    raw.call(1, "basic.consume", queue=queue, consumer="c")
    channel.queue_delete(queue)
    if capable:
        assert raw.expect("basic.cancel")["consumer"] == "c"
    raw.call(1, "basic.qos")
    raw.call(1, "channel.close", code=200)


def test_a_dropped_socket_gives_its_messages_back(server, raw, queue):
    with RawConnection(server).open() as first:
        first.publish(1, b"job", key=queue)
        first.call(1, "basic.get", queue=queue)
        raw.open().call(1, "basic.consume", queue=queue)
    message = raw.expect("basic.deliver")
    assert (message.body, message["redelivered"]) == (b"job", True)

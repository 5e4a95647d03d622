"""Exchange types in WebAssembly."""

import pytest
from pika.exceptions import NackError
from routing.routes import bound, exchange, send
from support.pika_helpers import channel_error, drain
from support.system import ROOT

RANGE = ROOT / "examples/plugins/range.wat"


def module(inspect="", matches="(i32.const 1)", reserve="(i32.const 0)", head='(memory (export "memory") 1)'):
    return f"""(module {head}
        (global $chosen (mut i32) (i32.const 0))
        (func (export "reserve") (param i32) (result i32) {reserve})
        (func $inspect (export "inspect") (param i32 i32 i32 i32 i32 i32) {inspect})
        (func (export "matches") (param i32 i32 i32 i32) (result i32) {matches}))"""


def add(broker, text, name="x-test", check=True):
    return broker.ctl("plugin", "add", name, "-", stdin=text, check=check)


def test_the_example_survives_a_crash_and_an_export(broker, channel, open_channel, make_broker, tmp_path):
    broker.ctl("plugin", "add", "x-range", RANGE)
    exchange(channel, "x-range")
    bound(channel, "low", "0-1999")
    bound(channel, "high", "1000-99999999999")
    copy = make_broker()
    broker.ctl("definitions", "export", tmp_path / "all.json")
    copy.ctl("--yes", "definitions", "import", tmp_path / "all.json")
    for server in (broker.restart(kill=True), copy):
        channel = open_channel(server)
        for number in ("7", "1999", "2000"):
            send(channel, f"order.{number}", number, headers={"large": "x" * 100_000})
        with pytest.raises(NackError):
            send(channel, "order.none", "")
        assert (drain(channel, "low"), drain(channel, "high")) == (["7", "1999"], ["1999", "2000"])
    assert "in use by exchange 'x'" in broker.ctl("--yes", "plugin", "delete", "x-range", check=False).stderr
    broker.ctl("--yes", "exchange", "delete", "x")
    broker.ctl("--yes", "plugin", "delete", "x-range")
    broker.definitions_file.write_text("{}")
    assert broker.restart().ctl_json("plugin", "list") == []


def test_a_module_sees_headers_and_body_and_can_be_replaced(broker, channel):
    by_index = "(i32.eq (local.get 2) (i32.rem_u (global.get $chosen) (local.get 3)))"
    # Four bytes of length, the name `n`, four bytes of length, and then the value.
    add(broker, module("(global.set $chosen (i32.load8_u offset=9 (local.get 2)))", by_index))
    exchange(channel, "x-test")
    queues = [bound(channel, "odd", "b"), bound(channel, "even", "a")]
    send(channel, "k", "2", headers={"n": 1})
    add(broker, "\ufeff" + module("(global.set $chosen (i32.load8_u (local.get 4)))", by_index).replace("\n", "\r\n"))
    send(channel, "k", "4", headers={"n": 1})
    assert [drain(channel, queue) for queue in queues] == [["2"], ["4"]]


def test_a_module_that_fails_fails_only_that_publish(broker, channel):
    add(broker, module())
    exchange(channel, "x-test")
    bound(channel, "q")
    bound(channel, "beside", source="amq.fanout")
    channel.exchange_bind("amq.fanout", "x")
    arguments = " ".join(f"(local.get {index})" for index in range(6))
    for fault, cause in [
        ("unreachable", "unreachable"),
        ("(loop $again (br $again))", "fuel"),
        (f"(call $inspect {arguments})", "stack"),
        ("(drop (i32.load (i32.const -4)))", "out of bounds"),
        ("(if (i32.lt_s (memory.grow (i32.const 300)) (i32.const 0)) (then unreachable))", "unreachable"),
    ]:
        add(broker, module(f"(if (local.get 1) (then {fault}))"))
        with pytest.raises(NackError):
            send(channel, "bad", "lost")
        send(channel, "", "kept")
        assert drain(channel, "q") == drain(channel, "beside") == ["kept"]
        [plugin] = broker.ctl_json("plugin", "list")
        assert (plugin["calls"], plugin["failures"]) == (2, 1) and cause in plugin["last_failure"], plugin

    add(broker, module(reserve="(i32.const -16)"))
    channel.exchange_bind("x", "pillarbox.text", "*")
    with broker.text() as text:
        assert text.publish("k", b"") == "ERROR UNAVAILABLE an exchange's plug-in or selectors failed on the message"
        assert text.command("PING") == "PONG"
    transactional = channel.connection.channel()
    transactional.tx_select()
    with channel_error(406, "plug-in 'x-test' of exchange 'x' failed"):
        send(transactional, "", "")
        transactional.tx_commit()


def test_a_module_that_cannot_work_is_refused(broker):
    for name, text, words in [
        ("x-test", module(head='(import "wasi" "open" (func)) (memory (export "memory") 1)'), "imports 'wasi.open'"),
        ("x-test", module(head='(memory (export "memory") 300)'), "does not start"),
        ("x-test", module(head='(memory (export "memory") 1) (func $s (loop $l (br $l))) (start $s)'), "fuel"),
        ("x-test", module(head=""), "export its memory"),
        ("x-test", module().replace('"matches"', '"match"'), "must export the function matches"),
        ("x-test", module(matches=""), "not a WebAssembly module"),
        ("x-test", "(module\n  (funk))", "at 2:4"),
        ("x-random", module(), "has an exchange type of that name"),
        ("test", module(), "must start with 'x-'"),
    ]:
        assert words in add(broker, text, name, check=False).stderr
    assert broker.ctl_json("plugin", "list") == []

"""Slow and failing disks, torn and damaged files, and the ways back: verify, salvage and restore."""

import re
import resource
import subprocess
import time

import pytest
from stored import body, contents, create_queue, drain, fill, newest_segment, store
from support.amqp import RawConnection
from support.system import program, wait_until

SYNC_SECONDS = 0.25


def refusal_to_start(broker):
    """The last line of the log. The data must be as it was."""
    before = contents(broker.data_dir / "journal")
    with pytest.raises(RuntimeError, match="exited with status 1"):
        broker.start()
    assert contents(broker.data_dir / "journal") == before
    return broker.log.splitlines()[-1]


def change_byte(path, offset, value=None):
    data = bytearray(path.read_bytes())
    data[offset] = data[offset] ^ 0xFF if value is None else value
    path.write_bytes(data)


def with_syncs(broker, fault):
    """Starts the broker again, with `fault` applied to each fdatasync of the journal's newest segment."""
    broker.stop()
    trace = ["-o", "/dev/null", "-P", str(newest_segment(broker)), "--trace=fdatasync", f"--inject=fdatasync:{fault}"]
    broker.wrapper = ["strace", "--daemonize", "--follow-forks", *trace]
    broker.start()
    broker.wrapper = []


@pytest.fixture
def filled(broker):
    create_queue(broker, "q")
    fill(broker, "q", range(5000))
    return broker


def test_every_durable_reply_waits_for_a_sync_and_one_sync_serves_many(filled):
    with_syncs(filled, f"delay_enter={SYNC_SECONDS}s")

    def waits(action):
        start = time.monotonic()
        action()
        return time.monotonic() - start >= SYNC_SECONDS

    with RawConnection(filled).open() as amqp, filled.text() as text:
        amqp.call(1, "confirm.select")
        assert waits(lambda: amqp.call(1, "queue.declare", queue="new", durable=True))
        assert waits(lambda: amqp.call(1, "queue.bind", queue="new", exchange="amq.fanout"))
        assert waits(lambda: (amqp.publish(1, b"", {"delivery_mode": 2}, key="new"), amqp.expect("basic.ack")))
        assert waits(lambda: text.command("CREATE_QUEUE newer DURABLE"))
        assert waits(lambda: text.publish("q", b""))

    producers = [filled.text() for _ in range(20)]
    for producer in producers:
        producer.send(b"\n".join([b"MESSAGE q 0"] * 100))
    for producer in producers:
        with producer:
            assert {producer.reply() for _ in range(100)} == {"MESSAGE_CREATED 1"}
    assert filled.ctl_json("status")["store"]["syncs"] < 20


def assert_nothing_more_is_confirmed(broker, numbers):
    """Publishes until the store fails, and then checks that all that was confirmed is there after a restart."""
    with broker.text() as text:
        confirmed = 0
        while (reply := text.publish("q", body(numbers + confirmed))) == "MESSAGE_CREATED 1":
            confirmed += 1
            assert confirmed < 1000
        assert reply.startswith("ERROR UNAVAILABLE")
    with RawConnection(broker).open() as amqp:
        amqp.call(1, "confirm.select")
        amqp.publish(1, body(0), {"delivery_mode": 2}, key="q")
        assert amqp.read().name in ("connection.blocked", "connection.close", "basic.nack")
    assert "store_failed" in [alarm["kind"] for alarm in broker.ctl_json("status")["alarms"]]
    assert broker.stop() == 1
    assert drain(broker.start(), "q")[: numbers + confirmed] == list(range(numbers + confirmed))


def test_a_failed_sync_is_never_followed_by_a_confirm(filled):
    with_syncs(filled, "error=EIO:when=9")
    assert_nothing_more_is_confirmed(filled, 5000)
    assert "Input/output error" in filled.log


def test_a_failed_write_is_never_followed_by_a_confirm(filled):
    filled.wrapper = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh"]
    filled.restart()
    resource.prlimit(filled.pid, resource.RLIMIT_FSIZE, (newest_segment(filled).stat().st_size + 3000,) * 2)
    assert_nothing_more_is_confirmed(filled, 5000)


def test_a_torn_tail_is_cut_and_logged(filled):
    filled.kill()
    with newest_segment(filled).open("ab") as segment:
        segment.write(b"half of a batch that was never synced")
    result = store("verify", filled.data_dir)
    assert (result.returncode, "left by a crash" in result.stdout) == (0, True), result
    filled.start()
    assert re.search(f"WARN.*{newest_segment(filled).name}", filled.log)
    fill(filled, "q", [5000])
    assert drain(filled.restart(), "q") == list(range(5001))


def test_a_single_broker_names_what_damage_has_cost_and_goes_on_once_that_is_given_up(filled):
    filled.stop()
    segment = newest_segment(filled)
    change_byte(segment, segment.read_bytes().index(body(2500)))
    filled.start()
    [alarm] = filled.ctl_json("status")["alarms"]
    missing = int(re.match(rf"(\d+) messages of queue 'q' in vhost '/' .* {segment} is damaged", alarm["detail"])[1])
    assert "discard-damaged" in filled.ctl("doctor", check=False).stdout
    assert filled.ctl("store", "discard-damaged", check=False).returncode == 1, "it must ask first"
    assert f"Gave up {missing} messages" in filled.ctl("--yes", "store", "discard-damaged").stdout
    assert "No damage is known" in filled.ctl("store", "scrub").stdout
    numbers = drain(filled, "q")
    assert (len(numbers), numbers, 2500 in numbers) == (5000 - missing, sorted(set(numbers)), False)
    assert drain(filled.restart(), "q") == []


def test_damage_to_what_must_be_replayed_stops_the_start(filled):
    filled.kill()
    segment = newest_segment(filled)
    change_byte(segment, segment.read_bytes().index(body(2500)))
    assert re.search(rf"{segment.name} is damaged at offset \d+.*salvage", refusal_to_start(filled))


def test_verify_finds_damage_and_salvage_saves_the_rest(filled):
    filled.stop()
    assert "intact. It holds 5000 messages" in store("verify", "--config", filled.config_file).stdout
    segment, ca = newest_segment(filled), filled.ca.read_bytes()
    change_byte(segment, segment.read_bytes().index(body(2500)))
    result = store("verify", filled.data_dir)
    assert (result.returncode, f"{segment.name} is damaged at offset" in result.stdout) == (1, True)

    damaged = filled.data_dir.rename(filled.directory / "damaged")
    before = contents(damaged)
    result = store("salvage", damaged, "--to", filled.data_dir)
    missing = int(re.search(r"Missing from queue \d+: (\d+)", result.stdout)[1])
    assert (result.returncode, contents(damaged)) == (0, before)
    numbers = drain(filled.start(), "q")
    assert 0 < missing < 1000
    assert (len(numbers), numbers, 2500 in numbers) == (5000 - missing, sorted(set(numbers)), False)
    assert filled.ca.read_bytes() == ca


def test_a_newer_format_is_refused(filled):
    filled.stop()
    for path in (filled.data_dir / "journal").iterdir():
        change_byte(path, 8, 99)
    assert "format version 99" in refusal_to_start(filled)


def test_a_running_broker_s_directory_is_refused_to_others(filled):
    command = [program("pillarbox"), "serve", "--config", filled.config_file]
    second = subprocess.run(command, capture_output=True, text=True, timeout=20)
    for result in (second, store("verify", filled.data_dir)):
        assert (result.returncode, "in use by another process" in result.stderr) == (1, True)
    assert drain(filled, "q") == list(range(5000))


def test_a_directory_with_no_store_is_not_called_intact(tmp_path):
    result = store("verify", tmp_path)
    assert (result.returncode, str(tmp_path) in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_a_backup_of_a_busy_broker_restores(filled, make_broker, tmp_path):
    backup = tmp_path / "broker.backup"
    with filled.text() as busy:
        busy.send(b"\n".join(b"MESSAGE q 100 " + body(number) for number in range(5000, 8000)))
        filled.ctl("backup", backup)
        wait_until(lambda: busy.reply() == "MESSAGE_CREATED 1")

    restored = make_broker(start=False)
    (tmp_path / "short").write_bytes(backup.read_bytes()[:-100])
    assert "not usable" in store("restore", tmp_path / "short", restored.data_dir).stderr
    assert store("restore", backup, "--config", restored.config_file).returncode == 0
    assert "not empty" in store("restore", backup, restored.data_dir).stderr
    numbers = drain(restored.start(), "q")
    assert len(numbers) >= 5000
    assert numbers == list(range(len(numbers)))
    with restored.text(login=False) as client:
        assert client.command(f"LOGIN admin {filled.admin_password}") == "LOGGED_IN"

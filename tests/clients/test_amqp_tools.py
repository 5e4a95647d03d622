"""Debian's amqp-tools, which stand on the C library rabbitmq-c."""

import subprocess

NOTHING_THERE = 2


def run(server, role, tool, *arguments, stdin=b""):
    command = [f"amqp-{tool}", "--url", server.url(role), *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=20)


def test_declare_publish_get_consume_delete(server, name):
    assert run(server, "producer", "declare-queue", "--durable", "-q", name).stdout == f"{name}\n".encode()
    assert run(server, "producer", "publish", "--persistent", "-r", name, stdin=b"\0binary\xff").returncode == 0
    assert run(server, "producer", "publish", "--line-buffered", "-r", name, stdin=b"a\nb\nc\n").returncode == 0
    assert run(server, "consumer", "get", "-q", name).stdout == b"\0binary\xff"
    assert run(server, "consumer", "consume", "-q", name, "--count", "3", "cat").stdout == b"a\nb\nc\n"
    assert run(server, "consumer", "get", "-q", name).returncode == NOTHING_THERE
    assert run(server, "consumer", "delete-queue", "-q", name).stdout == b"0\n"


def test_an_error_shows_its_code(server):
    result = run(server, "consumer", "get", "-q", "missing")
    assert result.returncode == 1 and b"404" in result.stderr

"""Gives a broker something to report."""

import subprocess
from contextlib import contextmanager

import pika
from support.system import HOST

HOSTILE = 'a"b\\c\nevil_metric 1\r\x1b[2J\té<script>'


@contextmanager
def channel(broker, **login):
    parameters = pika.URLParameters(broker.url(**login))
    if broker.tls:
        parameters.ssl_options = pika.SSLOptions(broker.tls_context(), HOST)
    with pika.BlockingConnection(parameters) as connection:
        opened = connection.channel()
        opened.confirm_delivery()
        yield opened


def fill(channel, queue, count, **arguments):
    channel.queue_declare(queue, durable=True, arguments=arguments)
    for _ in range(count):
        channel.basic_publish("", queue, b"x" * 100, pika.BasicProperties(delivery_mode=2))


def make_certificate(folder, name, days=365):
    """A self-signed certificate for loopback, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{HOST}", "-days", str(days)]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key

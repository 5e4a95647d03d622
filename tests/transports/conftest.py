import subprocess
import tempfile

import pytest
from support import pika_helpers
from support.definitions import RESTRICTED
from support.http_api import Api
from support.system import HOST, accepts, free_port, program, wait_until

CONFIG = """
[http]
origins = ["https://app.example"]
[limits]
message_size = "2MiB"
"""


@pytest.fixture(scope="session")
def site(make_shared_broker):
    """A broker without TLS that allows one origin."""
    return make_shared_broker(config=CONFIG, vhosts=["/", "other"], definitions=RESTRICTED)


@pytest.fixture(scope="session")
def tls_site(make_shared_broker):
    return make_shared_broker(config=CONFIG, tls=True)


@pytest.fixture
def api(site):
    return Api(site)


@pytest.fixture
def channel(site):
    """AMQP 0-9-1, with confirms."""
    with pika_helpers.connect(site) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        yield channel


@pytest.fixture
def queue(channel, name):
    channel.queue_declare(name, durable=True)
    return name


@pytest.fixture
def bridge():
    """Starts `pillarbox bridge` on a free port, and gives that. It lasts for one test."""
    processes = []

    def start(scheme, to, *options):
        port = free_port()
        command = [program("pillarbox"), "bridge", "--listen", f"{scheme}://{HOST}:{port}", "--to", to, *options]
        processes.append(subprocess.Popen(command, stderr=log))
        wait_until(lambda: accepts(port), "the bridge")
        return port

    with tempfile.NamedTemporaryFile("a+") as log:
        start.log = lambda: (log.seek(0), log.read())[1]
        yield start
        for process in processes:
            process.terminate()
        print(start.log())
        assert [process.wait(15) for process in processes] == [0] * len(processes)

"""A RabbitMQ with the plug-ins that a site has, and a Pillarbox with the same users, to give the same input to."""

import contextlib
import shutil
from dataclasses import dataclass

import pytest
import requests
from api.api_client import PEOPLE, Api
from monitoring.agent import Agent
from support.broker import Broker
from support.definitions import PASSWORD, USER
from support.rabbitmq import RabbitMQ
from support.system import HOST, accepts, free_port, wait_until

PLUGINS = "management prometheus shovel_management federation_management consistent_hash_exchange sharding"


@dataclass
class Site:
    server: Broker | RabbitMQ
    api: Api
    metrics_port: int

    def scrape(self, path):
        reply = self.api.session.get(f"http://{HOST}:{self.metrics_port}{path}", auth=(USER, PASSWORD), timeout=30)
        reply.raise_for_status()
        lines = (line.rsplit(" ", 1) for line in reply.text.splitlines() if line and not line.startswith("#"))
        return {series: float(value) for series, value in lines}


@pytest.fixture(scope="session")
def theirs(tmp_path_factory):
    ports, directory = {"management": free_port(), "prometheus": free_port()}, tmp_path_factory.mktemp("rabbitmq")
    config = [f"{name}.tcp.ip = {HOST}\n{name}.tcp.port = {port}" for name, port in ports.items()]
    config = "\n".join([*config, "collect_statistics_interval = 500"])
    server = RabbitMQ(directory, config=config, definitions=PEOPLE, vhosts=["/", "other"])
    (directory / "enabled_plugins").write_text(f"[{', '.join(f'rabbitmq_{name}' for name in PLUGINS.split())}].\n")
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, directory)
        stack.callback(server.kill)
        server.start(timeout=280)
        wait_until(lambda: all(map(accepts, ports.values())), "the plug-ins")
        api = Api(ports["management"], server.url())
        wait_until(lambda: api.send("GET", "overview").ok, "the statistics")
        yield Site(server, api, ports["prometheus"])


@pytest.fixture
def ours(make_broker, tmp_path):
    broker = make_broker(definitions=PEOPLE, vhosts=["/", "other"], listener_config='announce = "rabbitmq"')
    agent = Agent(tmp_path / "agent", broker, users=()).start()
    yield Site(broker, Api(agent.http_port, broker.url()), agent.http_port)
    agent.kill()
    assert "panicked at" not in agent.log


@pytest.fixture(params=["ours", "theirs"])
def site(request):
    """Each in turn, for a test that must hold on both."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def vhost(site, name):
    site.api.do("PUT", f"vhosts/{name}", {})
    yield name
    with contextlib.suppress(requests.RequestException):
        site.api.send("DELETE", f"vhosts/{name}")

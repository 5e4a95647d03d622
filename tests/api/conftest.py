import pytest
from api.api_client import PEOPLE, Api
from monitoring.agent import Agent


@pytest.fixture
def broker(make_broker):
    return make_broker(definitions=PEOPLE, vhosts=["/", "other"])


@pytest.fixture
def agent(broker, tmp_path):
    agent = Agent(tmp_path, broker, users=(), http='appliance_socket = "root.sock"')
    yield agent.start()
    agent.kill()
    assert "panicked at" not in agent.log


@pytest.fixture
def api(agent, broker):
    return Api(agent.http_port, broker.url())

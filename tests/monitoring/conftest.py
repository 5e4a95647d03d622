import pytest
from monitoring.agent import Agent


def _agent_factory(folders):
    agents = []

    def make(broker=None, *, start=True, **options):
        agents.append(Agent(folders.mktemp("agent"), broker, **options))
        return agents[-1].start() if start else agents[-1]

    yield make
    for agent in agents:
        agent.kill()
    for agent in agents:
        print(agent.log[-4000:])
        assert "panicked at" not in agent.log


@pytest.fixture
def make_agent(tmp_path_factory):
    """Call it with the arguments of `Agent`, and `start=False` to start it yourself."""
    yield from _agent_factory(tmp_path_factory)


@pytest.fixture(scope="module")
def make_module_agent(tmp_path_factory):
    yield from _agent_factory(tmp_path_factory)

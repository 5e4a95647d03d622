import pytest
from links.sites import Proxy


@pytest.fixture
def make_proxy():
    """Call it with a broker, and a role if not `both`."""
    proxies = []

    def make(server, role="both"):
        proxies.append(Proxy(server.ports[role]))
        return proxies[-1]

    yield make
    for proxy in proxies:
        proxy.close()

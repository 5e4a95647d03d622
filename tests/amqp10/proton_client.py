"""Debian's Qpid Proton, and the few steps that many tests take with it."""

import contextlib
import sys

import pytest
from support.definitions import PASSWORD, USER

# The package is for the system's Python, from which the tests' virtual environment is made.
sys.path.append("/usr/lib/python3/dist-packages")
import proton  # noqa: E402
import proton.handlers  # noqa: E402
import proton.reactor  # noqa: E402
import proton.utils  # noqa: E402

sys.path.pop()


def connect(server, role="both", *, user=USER, password=PASSWORD, container_id=None, certificate=None, **options):
    container = proton.reactor.Container()
    container.container_id = container_id or container.container_id
    if server.tls:
        domain = options["ssl_domain"] = proton.SSLDomain(proton.SSLDomain.MODE_CLIENT)
        domain.set_trusted_ca_db(str(server.ca))
        domain.set_peer_authentication(proton.SSLDomain.VERIFY_PEER)
        if certificate:
            domain.set_credentials(*map(str, certificate), None)
    login = {"allowed_mechs": "EXTERNAL"} if certificate else {"user": user, "password": password}
    url = f"amqp{'s' * server.tls}://127.0.0.1:{server.ports[role]}"
    return proton.utils.BlockingConnection(url, timeout=15, container=container, **login, **options)


class Configure(proton.reactor.LinkOption):
    def __init__(self, change):
        self.apply = change


def capabilities(*names):
    """Marks both ends of a link, as JMS marks the broker's."""

    def change(link):
        for terminus in (link.source, link.target):
            terminus.capabilities.put_object(proton.Array(proton.UNDESCRIBED, proton.Data.SYMBOL, *names))

    return Configure(change)


def send(connection, address, *bodies, options=None, **fields):
    sender = connection.create_sender(address, options=options)
    for body in bodies:
        sender.send(proton.Message(body, **fields))
    sender.close()


def outcome(sender, message):
    return sender.send(message, error_states=[]).remote_state


def receiver(connection, address, **options):
    """Has no credit until it is asked for a message."""
    return connection.create_receiver(address, credit=0, **options)


def fetch(link):
    """Waits for one message, and gives it with its delivery."""
    if not (link.credit or link.fetcher.incoming):
        link.flow(1)
    link.connection.wait(lambda: link.fetcher.incoming)
    return link.fetcher.incoming.popleft()


def settle(delivery, state=proton.Delivery.ACCEPTED):
    delivery.update(state)
    delivery.settle()


def drain(link):
    """Accepts what the source has now, and gives the bodies."""
    link.drain(1000)
    link.connection.wait(lambda: not link.draining() and not link.queued)
    link.link.drain_mode = False
    taken = [link.fetcher.incoming.popleft() for _ in range(len(link.fetcher.incoming))]
    for _, delivery in taken:
        settle(delivery)
    return [message.body for message, _ in taken]


def bodies(connection, address, **options):
    link = receiver(connection, address, **options)
    found = drain(link)
    link.close()
    return found


def sync(connection):
    """Waits until the broker has handled what was sent."""
    session = connection.conn.session()
    session.open()
    connection.wait(lambda: session.state & proton.Endpoint.REMOTE_ACTIVE)
    session.close()


@contextlib.contextmanager
def link_error(condition, *words):
    with pytest.raises(proton.utils.LinkDetached) as caught:
        yield
    assert caught.value.condition == condition and all(word in str(caught.value) for word in words), caught.value

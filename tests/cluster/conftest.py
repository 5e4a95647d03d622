import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from monitoring.conftest import make_agent  # noqa: F401
from support.cluster import Cluster, Member
from support.relay import Relay
from support.small_disk import MIB, SmallDisk

# `make test-appliance` runs these.
collect_ignore = ["slow"]


@pytest.fixture
def members():
    """The members of a test, and a directory for them. They are killed at its end."""
    # Not tmp_path: a Unix socket's path must fit in 108 bytes.
    root, made = Path(tempfile.mkdtemp(prefix="pillarbox-")), []
    yield root, made
    for member in made:
        member.kill()
    logs = {member.name: member.log for member in made}
    shutil.rmtree(root)
    for name, log in logs.items():
        print(f"--- {name}\n{log[-5000:]}")  # pytest shows this when the test failed
    assert not any("panicked at" in log for log in logs.values())


@pytest.fixture
def make_cluster(members):
    """Call it with the options of `Cluster`. Nothing is started."""
    root, made = members

    def make(**options):
        cluster = Cluster(root, **options)
        made.extend(cluster.members)
        return cluster

    return make


@pytest.fixture
def make_member(members):
    """Starts a single broker that makes its own certificates."""
    root, made = members

    def make(name, **options):
        made.append(Member(root / name, tls=True, **options))
        return made[-1].start()

    return make


@pytest.fixture
def on_small_disks(make_cluster):
    cluster = make_cluster(config='[limits]\nmin_free_disk = "16MiB"', settings='retained_log = "16MiB"')
    with ExitStack() as stack:
        yield cluster, {member: stack.enter_context(SmallDisk(member, 96 * MIB)) for member in cluster.members}


@pytest.fixture
def make_relay():
    """Call it with the arguments of `Relay`."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(closing(Relay(*arguments)))

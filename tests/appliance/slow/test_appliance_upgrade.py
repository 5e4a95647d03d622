"""Two images of the first release and their witness are updated to ours one at a time, while a client publishes."""

from functools import partial

import pytest
from box import BOOT_TIMEOUT, eventually
from pair import cluster_of, form_cluster, holders, is_whole
from support import first_release
from updating import install, root_hash, settled


# It may have to build the first release, and boots six times.
@pytest.mark.timeout(BOOT_TIMEOUT * 20)
def test_a_pair_is_updated_with_nothing_lost(make_box, wire, output):
    a, b, witness = boxes = form_cluster(make_box, wire, image=first_release.image())
    bundle = output / "pillarbox.update"
    assert a.status()["root_hash"] != root_hash(bundle)
    wire.clients(f"start {a.directory / 'ca.pem'}")

    def is_led_by_the_holder():
        leaders = [box for box in (a, b) if cluster_of(box)["role"] == "active" and is_whole(box)]
        return leaders and holders(*boxes) == leaders

    for box in (witness, b, a):
        wire.wait_for_confirms()
        box.wait_for_boots(partial(install, box, bundle))
        status = settled(box)
        assert (status["slot"], status["root_hash"], status["notices"]) == ("b", root_hash(bundle), [])
        eventually(is_led_by_the_holder, BOOT_TIMEOUT)

    wire.wait_for_confirms()
    report = wire.clients("drain")
    print(f"{report['confirmed']} confirmed, and the producer waited at most {report['pause']:.2f} s")
    assert (report["invented"], report["disordered"]) == ([], [])

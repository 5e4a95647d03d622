"""Two images and a witness, with the floating address, and the power cut on the active."""

from box import eventually
from pair import cluster_of, form_cluster, holders, is_whole


def test_clients_carry_on_at_the_floating_address_when_the_active_loses_power(make_box, wire):
    a, b, witness = boxes = form_cluster(make_box, wire)
    assert "CapPrm:\t0000000000000000" in a.ssh("cat /proc/$(systemctl show -P MainPID pillarbox)/status")

    wire.clients(f"start {a.directory / 'ca.pem'}")
    wire.wait_for_confirms()
    wire.clients("reset")
    a.cut_power()
    wire.wait_for_confirms()
    print(f"The producer waited {wire.clients()['pause']:.2f} s")
    assert holders(b, witness) == [b] and cluster_of(b)["copies"] == 1

    term = cluster_of(b)["term"]
    a.boot()
    eventually(lambda: is_whole(b))
    assert (cluster_of(a)["role"], cluster_of(b)["term"], holders(*boxes)) == ("standby", term, [b])

    # A reboot, as after an update, hands the lead over.
    b.reboot_by("pillarctl system reboot")
    wire.wait_for_confirms()
    eventually(lambda: is_whole(a) and holders(*boxes) == [a])
    assert wire.clients("drain")["invented"] == []

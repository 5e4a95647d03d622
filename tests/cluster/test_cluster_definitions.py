"""Members' definitions files across failovers."""

import json

from durability.test_definitions_file import check_overruled, conflicts, max_length, overrule, shop
from support.cluster import active, whole
from support.definitions import standard


def test_a_failover_applies_a_change_once_and_an_older_file_never(make_cluster):
    cluster = make_cluster(definitions=shop())
    first = cluster.start()
    second = cluster.other(first)
    overrule(first)
    first.kill()
    check_overruled(active([second]))

    def hand_over(old, new):
        assert whole(cluster.members) is old
        old.ctl("cluster", "switchover")
        return active([new])

    first.definitions_file.write_text(json.dumps(standard(shop(50))))
    first.start()
    assert max_length(hand_over(second, first)) == 50
    first.ctl("policy", "set", "orders", "^orders", '{"max-length": 70}')

    assert max_length(hand_over(first, second)) == 70
    [conflict] = conflicts(second)
    assert f"older than that of member {first.name}" in conflict

    assert max_length(hand_over(second, first)) == 70
    second.definitions_file.write_text(first.definitions_file.read_text())
    second.restart()
    assert max_length(hand_over(first, second)) == 70
    check_overruled(second)

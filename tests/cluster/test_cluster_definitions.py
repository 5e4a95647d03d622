"""Members' definitions files across failovers."""

import json

from durability.test_definitions_file import check_overruled, conflicts, max_length, overrule, shop
from support.definitions import standard
from support.group import active, whole


def test_a_failover_applies_a_change_once_and_an_older_file_never(make_group):
    group = make_group(definitions=shop())
    first = group.start()
    second = group.other(first)
    overrule(first)
    first.kill()
    check_overruled(active([second]))

    def hand_over(old, new):
        assert whole(group.members) is old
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

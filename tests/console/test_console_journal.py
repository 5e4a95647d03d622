"""The console and the API of a broker whose journal is damaged."""

import pytest
from console.console_shop import DEFINITIONS
from playwright.sync_api import expect
from support.damage import damaged_broker
from support.system import wait_until


@pytest.fixture
def broker(make_broker):
    return damaged_broker(make_broker, definitions={key: DEFINITIONS[key] for key in ("users", "permissions")})


def test_an_administrator_finds_damage_and_gives_up_what_it_has_cost(broker, api, console):
    for method, path in (("GET", "store"), ("POST", "store/scrub"), ("DELETE", "store/damaged")):
        assert api.send(method, f"pillarbox/{path}", user="viewer").status_code == 401, path
    console.log_in()
    console.go("System")
    console.button("Check now").click()
    console.see("Unreadable in queue 'q'")
    console.picture("damage")
    [[loss]] = [file["losses"] for file in api.get("pillarbox/store")["damaged"]]
    assert "more damage" in api.send("DELETE", "pillarbox/store/damaged?at_most=1").json()["reason"]
    console.answer("Give up unreadable messages", "Give up")
    expect(console.page.get_by_text("is damaged at offset")).to_have_count(0)
    wait_until(lambda: broker.ctl_json("queue", "show", "q")["ready"] == 6000 - loss["messages"], "the count")

"""An operator's work, in a browser."""

import filecmp
import re
import subprocess

import pytest
from console.console_shop import DEAD_LETTERS, MARKUP, POISON, Shop
from playwright.sync_api import expect
from support.system import ROOT, wait_until

SECTIONS = "Queues Exchanges Routing Connections Consumers Policies Users Vhosts Certificates Links System".split()
pytestmark = pytest.mark.timeout(400)


def test_the_committed_bundle_is_built_from_the_source(tmp_path):
    subprocess.run(["node", ROOT / "mgmt/console/build.js", tmp_path], check=True)
    for name in ("main.js", "main.css"):
        assert filecmp.cmp(tmp_path / name, ROOT / "mgmt/console/dist" / name), "run `npm run build` in mgmt/console"


def test_a_stuck_queue_is_found_and_mended_and_its_dead_letters_replayed(console, broker, api):
    page = console.page
    with Shop(broker) as shop:
        console.log_in()
        console.see("1 queue is stuck")
        expect(page.get_by_label("Rates")).to_contain_text(re.compile(r"Published [1-9]"))
        console.picture("overview")
        page.get_by_role("row").filter(has_text="Stuck").get_by_role("link").click()
        console.see("Consumers have stopped acknowledging")
        console.picture("queue")
        console.answer("Disconnect", "Close connection")
        console.see("Nobody is consuming")

        before = api.payloads("invoices")
        console.link("Messages").click()
        body = page.get_by_label("Body", exact=True)
        expect(body).to_contain_text('"id": 9007199254740993')
        expect(page.get_by_role("listitem").first).to_contain_text("Redelivered")
        expect(page.get_by_role("article")).to_contain_text("regioneu")
        console.picture("message")
        console.button("Hex").click()
        expect(body).to_contain_text("00000000 7b 22 69 6e")
        console.button("Text").click()
        expect(body).to_have_text(POISON)
        held = []
        page.route("**/messages?*", lambda route: held.append(route), times=1)
        for _ in range(2):
            console.button("Next").click()
        expect(page.get_by_label("Choose message 1", exact=True)).to_be_visible()
        wait_until(lambda: page.evaluate("true") and held, "the request for the next page")
        held[0].continue_()
        expect(page.get_by_label("Choose message 26", exact=True)).to_be_visible()
        expect(body).to_contain_text("INV-20442")
        console.button("Previous").click()
        assert api.payloads("invoices") == before

        page.get_by_label("Choose message 1", exact=True).check()
        console.button("Delete").click()
        console.picture("confirmation")
        page.keyboard.press("Escape")
        assert api.payloads("invoices") == before
        console.answer("Delete", "Delete")
        console.see("Deleted 1 message")
        shop.restart_billing()
        wait_until(lambda: len(shop.invoiced) == 40, "the other invoices", 60)

        console.go("Queues")
        page.keyboard.press("/")
        page.keyboard.type("dead")
        expect(page.get_by_role("row")).to_have_count(2)
        console.link("invoices.dead").click()
        console.link("Messages").click()
        console.see("invoices (rejected, 1×)")
        page.get_by_label("Choose message 2", exact=True).check()
        console.picture("dead-letters")
        console.answer("Replay", "Replay")
        console.answer("Replay all", "Replay")
        console.see("No message is waiting")
        wait_until(lambda: len(shop.invoiced) == 40 + DEAD_LETTERS, "the dead letters", 60)
        assert shop.invoiced[40:] == [f"OLD-{n}" for n in (1, 0, *range(2, DEAD_LETTERS))]
        console.go("Overview")
        console.see("Healthy.")


def test_a_move_asks_before_it_makes_messages_transient_and_says_what_did_not_fit(console, api):
    api.do("PUT", "queues/%2F/from", {"durable": True})
    api.do("PUT", "queues/%2F/small", {"durable": False, "arguments": {"x-max-length": 1}})
    for payload in "abc":
        api.publish("from", payload, delivery_mode=2)
    page, dialog = console.page, console.page.get_by_role("dialog")
    console.log_in()
    console.go("Queues")
    console.link("from").click()
    console.link("Messages").click()
    page.get_by_label("Choose message 3", exact=True).wait_for()
    page.get_by_label("Choose all on this page").check()
    console.button("Move").click()
    dialog.get_by_label("To queue").fill("small")
    dialog.get_by_role("button", name="Move", exact=True).click()
    console.see("Put 3 persistent messages in a queue that is not durable?")
    assert api.payloads("small") == []
    console.button("Go ahead").click()
    console.see("Moved 1 message. 2 stayed: queue 'small' in vhost '/' is full")
    assert (api.payloads("small"), api.payloads("from")) == (["a"], ["b", "c"])


def test_typing_a_key_lights_the_queues_that_it_reaches(console):
    page = console.page
    console.log_in()
    console.go("Routing")
    for key, queues in [
        ("invoice.due", ["audit", "invoices"]),
        ("order.eu.created", ["audit", "notify.email", "notify.push", "orders.fulfilment"]),
    ]:
        page.get_by_label("Routing key").fill(key)
        expect(page.locator(".node.lit[href*=queues] title")).to_have_text(queues)
    console.picture("routing")


def test_things_are_made_and_destroyed_and_names_stay_text(console, api):
    page = console.page
    console.log_in()
    console.go("Queues")
    console.answer("New queue", "Create queue", {"Name": MARKUP})
    console.link(MARKUP).click()
    console.answer("Publish", "Publish", {"Body": MARKUP, "Headers": f'{{"{MARKUP}": "{MARKUP}"}}'})
    console.link("Bindings").click()
    console.answer("New binding", "Bind", {"From exchange": "shop", "Routing key": "a/b %~"})
    console.answer("Unbind", "Unbind")
    console.link("Messages").click()
    expect(page.get_by_label("Body", exact=True)).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_label("Choose all on this page").check()
    console.answer("Move", "Move", {"To queue": "audit"})
    assert api.payloads("audit") == [MARKUP]
    console.answer("Delete queue", "Delete")
    assert MARKUP not in [queue["name"] for queue in api.get("queues")]

    console.go("Users")
    console.answer("New user", "Create user", {"Name": "ann", "Password": "secret", "Tags": "management"})
    console.answer("Add permission", "Save", {"Configure": "^ann"})
    assert api.get("permissions/%2F/ann")["configure"] == "^ann"
    console.go("Certificates")
    with page.expect_download() as issued:
        console.answer("Issue a certificate", "Issue and download", {"User": "ann"})
    assert "PRIVATE KEY" in issued.value.path().read_text()
    console.answer("Revoke", "Revoke")
    console.see("Revoked")
    console.go("Policies")
    console.answer("New policy", "Save", {"Name": "short", "Pattern": "^notify", "Definition": '{"max-length": 5}'})
    assert api.get("queues/%2F/notify.push")["policy"] == "short"
    console.go("Links")
    console.answer("New shovel", "Create", {"Name": "drain", "From queue": "audit", "To queue": "notify.push"})
    console.see("Running")
    wait_until(lambda: api.payloads("notify.push") == [MARKUP], "the shovel")
    console.picture("links")


def test_nothing_is_replaced_unasked_and_no_failure_goes_unseen(console, api):
    page, dialog = console.page, console.page.get_by_role("dialog")
    api.do("PUT", "policies/%2F/taken", {"pattern": "^none$", "definition": {"max-length": 1}})
    api.do("PUT", "vhosts/taken", {"description": "kept"})
    api.do("PUT", "parameters/federation-upstream/%2F/taken", {"value": {"uri": "amqp:///kept"}})
    before = api.get("definitions")
    console.log_in()
    for section, opener, fields in [
        ("Policies", "New policy", {"Pattern": "x", "Definition": '{"max-length": 5}'}),
        ("Links", "New upstream", {"Broker": "amqp:///other"}),
        ("Users", "New user", {}),
        ("Vhosts", "New vhost", {}),
    ]:
        console.go(section)
        console.button(opener).click()
        for label, value in {**fields, "Name": "app" if section == "Users" else "taken"}.items():
            dialog.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Enter")
        expect(dialog).to_contain_text("exists already")
        page.keyboard.press("Escape")
    page.route("**/api/vhosts/taken", lambda route: route.abort(), times=1)
    console.button("New vhost").click()
    dialog.get_by_label("Name").fill("taken")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("Cannot reach")
    page.keyboard.press("Escape")
    assert api.get("definitions") == before

    held = []
    page.route("**/api/vhosts/x*", lambda route: held.append(route), times=1)
    console.button("New vhost").click()
    dialog.get_by_label("Name").fill("x" * 256)
    page.keyboard.press("Enter")
    console.button("Hide").click()
    wait_until(lambda: page.evaluate("true") and held, "the request")
    held[0].continue_()
    console.see("Create vhost failed: The name of a vhost must be")


def test_large_messages_and_long_numbers_are_all_shown(console, api):
    api.do("PUT", "queues/%2F/large", {})
    for _ in range(5):
        api.publish("large", "x" * (15 << 20), headers={"id": 2**53 + 1})
    console.log_in()
    console.go("Queues")
    console.link("large").click()
    console.link("Messages").click()
    expect(console.page.get_by_role("article")).to_contain_text(str(2**53 + 1))
    console.button("Next").click()
    expect(console.page.get_by_label("Choose message 5", exact=True)).to_be_visible()
    expect(console.button("Next")).to_be_disabled()
    api.do("PUT", "policies/%2F/first", {"pattern": "^none$", "priority": 2**63 - 1, "definition": {"max-length": 1}})
    console.go("Policies")
    console.see(str(2**63 - 1))


def test_every_page_fits_a_phone_in_the_dark(console):
    page = console.page
    page.set_viewport_size({"width": 375, "height": 760})
    page.emulate_media(color_scheme="dark")
    console.log_in()
    for section in [*SECTIONS, "Cluster", "Overview"]:
        console.button("Menu").click()
        console.go(section)
        expect(page.get_by_label("Loading")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 375, section
        console.picture(f"phone-{section}")


def test_refusals_and_a_broker_that_is_down_are_explained(console, broker):
    console.log_in(password="wrong")
    console.see("Wrong user or password")
    console.picture("login")
    console.log_in("viewer")
    console.go("Queues")
    expect(console.link("Users")).to_have_count(0)
    console.link("audit").click()
    console.link("Messages").click()
    console.see("Read access to queue 'audit' in vhost '/' refused")
    broker.kill()
    console.see("The broker is down")
    console.picture("down")
    broker.start()
    console.see("Log in to Pillarbox")

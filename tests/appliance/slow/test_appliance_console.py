"""Updating through the web console. The update is the running image's own, so only the slot tells the two apart."""

import pytest
from box import BOOT_TIMEOUT, eventually
from console.conftest import Console, browser  # noqa: F401
from playwright.sync_api import expect
from vm import provision
from vm.guest import HTTPS

PATIENCE_MS = BOOT_TIMEOUT * 1000


@pytest.fixture
def console(browser, box):  # noqa: F811
    # Chromium takes no CA from a file. `wait_for_agent` checks the certificate.
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield Console(context.new_page(), f"https://127.0.0.1:{box.ports[HTTPS]}/")


def open_system_page(console, box):
    """Returns the slot that it shows. A reboot ends the session, so this logs in."""
    eventually(lambda: not box.status()["on_trial"], BOOT_TIMEOUT)
    provision.wait_for_agent(box)
    console.page.goto(console.url)
    console.log_in("admin", (box.directory / "admin-password").read_text().strip())
    console.go("System")
    return console.page.get_by_text(f", root {box.status()['root_hash'][:12]}").inner_text().split(",")[0]


def submit(console, opener, action, file=None):
    """Returns the answer's status, and what the dialog says if that is a refusal."""
    console.button(opener).click()
    dialog = console.page.get_by_role("dialog")
    if file:
        dialog.get_by_label("A pillarbox.update file").set_input_files(file)
    with console.page.expect_response(lambda response: response.request.method == "POST") as answer:
        dialog.get_by_role("button", name=action, exact=True).click()
    if answer.value.ok:
        return answer.value.status, ""
    cancel = dialog.get_by_role("button", name="Cancel")
    expect(cancel).to_be_visible()
    said = dialog.inner_text()
    cancel.click()
    expect(dialog).to_have_count(0)
    return answer.value.status, said


def reboot_by(console, box, *question):
    def ask():
        assert submit(console, *question) == (200, "")
        console.see("Rebooting.")
        # A page that polls would slow the boot.
        console.page.goto("about:blank")

    box.wait_for_boots(ask)


def test_an_update_is_installed_and_rolled_back_in_the_console(box, console, output, tmp_path):
    update, roll_back = ("Install an update", "Install and reboot"), ("Roll back", "Roll back and reboot")
    box.store_backlog()
    assert open_system_page(console, box) == "Slot a"

    status, said = submit(console, *roll_back)
    assert status == 400 and "no earlier version" in said
    (junk := tmp_path / "junk.update").write_bytes(b"x" * 2_000_000)
    assert submit(console, *update, junk)[0] == 400

    reboot_by(console, box, *update, output / "pillarbox.update")
    assert open_system_page(console, box) == "Slot b"
    assert box.status()["notices"] == []
    box.assert_backlog()

    reboot_by(console, box, *roll_back)
    assert open_system_page(console, box) == "Slot a"
    assert "admin (over HTTP) asked for `system update`" in box.ssh("journalctl -t pillarbox-system")
    box.assert_backlog()

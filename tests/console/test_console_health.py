"""The console of a broker that hangs."""

import signal

import pytest
from playwright.sync_api import expect
from support.definitions import USER


@pytest.mark.parametrize("user", [USER, "viewer"])
def test_a_frozen_broker_is_not_shown_as_healthy(console, broker, user):
    console.log_in(user)
    console.see("Healthy.")
    broker.process.send_signal(signal.SIGSTOP)
    expect(console.page.get_by_text("Healthy.")).to_have_count(0, timeout=30_000)
    console.see("What you see may be out of date")
    broker.process.send_signal(signal.SIGCONT)
    console.see("Healthy.")

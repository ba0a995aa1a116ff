"""The console says when it cannot know, and recovers by itself."""

import re
import signal

from harness.console import follow, press, row_names, submit, tile
from playwright.sync_api import expect


def test_it_says_when_the_server_is_away_and_then_carries_on(page, skip_seconds, visit, server, orders):
    visit()
    expect(row_names(page, "Queues")).to_have_text(["orders"])
    server.kill()
    skip_seconds(2)
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    server.start()
    skip_seconds(2)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_suspended_server_is_reported_with_the_age_of_the_figures(page, skip_seconds, visit, server, orders):
    visit("queues/orders")
    expect(page.get_by_text("No channels")).to_be_visible()
    notice = page.locator("main > .outage")
    server.process.send_signal(signal.SIGSTOP)
    try:
        skip_seconds(2)
        skip_seconds(4)
        expect(notice).to_contain_text(re.compile(r"What is shown is [\d.]+\ss old"))
        press(page, "Send")
        dialog = page.get_by_role("dialog")
        with page.expect_request(lambda request: request.method == "POST"):
            submit(dialog, "Send", {"Body": "late"})
        skip_seconds(30)
        expect(dialog).to_contain_text("The server is not answering. The change may or may not take effect.")
        expect(notice).to_contain_text("The server is not answering.")
        press(dialog, "Cancel")
    finally:
        server.process.send_signal(signal.SIGCONT)
    orders.send(DelaySeconds=600)
    skip_seconds(2)
    expect(tile(page, "Delayed")).to_have_text("1")
    expect(notice).to_have_count(0)


def test_what_is_loaded_once_is_loaded_when_the_outage_ends(page, skip_seconds, visit, server, orders):
    page.route("**/v1/server", lambda route: route.abort())
    visit("queues/orders")
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    page.unroute_all(behavior="wait")
    skip_seconds(2)
    for tab, landmark in [("Settings", "Save settings"), ("Messages", "No messages")]:
        expect(page.get_by_role("link", name=tab)).to_be_visible()
        server.kill()
        follow(page, tab)
        expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")
        server.start()
        skip_seconds(2)
        expect(page.get_by_text(landmark)).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)

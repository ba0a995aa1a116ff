"""Nothing is deleted before the user has seen what, and a dialog never hides what it is doing."""

from harness.admin import Admin
from harness.console import follow, press, previews, submit
from harness.oci_sdk import Oci
from harness.queues import Queue, redrive_policy, wait_for
from playwright.sync_api import expect


def test_a_shorter_retention_counts_what_it_would_delete_and_asks(page, visit, server, orders):
    def shorten(seconds):
        submit(page, "Save settings", {"Retention, in seconds": seconds})

    def retention():
        return orders.attributes()["MessageRetentionPeriod"]

    orders.send_all("abc")
    visit("queues/orders/settings")
    shorten("3600")
    expect(page.get_by_role("status")).to_have_text("Saved the settings")
    assert retention() == "3600"

    # No message here is a minute old, so the server is asked about one second instead.
    page.route("**/*olderThan=600", lambda route: route.continue_(url=route.request.url.replace("=600", "=1")))
    wait_for(lambda: Admin(server).get("/queues/orders/counts", olderThan=1)["counts"][0]["messages"] == 3)
    shorten("600")
    question = page.get_by_role("dialog", name="Delete 3 messages?")
    press(question, "Cancel")
    expect(question).to_have_count(0)
    assert retention() == "3600"
    press(page, "Save settings")
    press(question, "Save and delete")
    expect(question).to_have_count(0)
    wait_for(lambda: page.title() and retention() == "600")

    page.route("**/*olderThan=300", lambda route: route.abort())
    shorten("300")
    expect(page.get_by_role("dialog")).to_contain_text("could not count them")
    assert retention() == "600"


def test_a_purge_gives_its_count_before_and_after(page, visit, orders):
    orders.channel("acme").send_all("ab")
    dialog = page.get_by_role("dialog")
    for channel, before, after in [
        ("Acme", "There is no message to delete", "Nothing was purged: channel Acme held no message"),
        ("acme", "This deletes 2 messages", "Purged channel acme: 2 messages"),
    ]:
        visit(f"queues/orders/messages?channel={channel}")
        expect(page.get_by_label("Channel id")).to_have_value(channel)
        press(page, "Purge channel")
        expect(dialog).to_contain_text(before)
        press(dialog, "Purge")
        expect(page.get_by_role("status")).to_have_text(after)


def test_back_closes_a_dialog_and_does_not_aim_it_elsewhere(page, visit, orders):
    for channel in "ab":
        orders.channel(channel).send(channel)
    visit("queues/orders/messages")
    search = page.get_by_label("Channel id")
    search.fill("a")
    expect(previews(page)).to_have_text(["a"])
    follow(page, "Messages")
    expect(previews(page)).to_have_text(["a", "b"])
    search.fill("b")
    expect(previews(page)).to_have_text(["b"])
    press(page, "Purge channel")
    expect(page.get_by_role("dialog", name="Purge channel b?")).to_be_visible()
    page.go_back()
    expect(search).to_have_value("a")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_deleting_a_queue_names_what_depends_on_it(page, visit, server, sqs, orders):
    events = Oci(server).create_queue(display_name="events", dead_letter_queue_delivery_count=1)
    events.put("poison")
    events.update(events.get()[0].receipt, 0)
    wait_for(lambda: events.dead_count() == 1)
    orders.set(RedrivePolicy=redrive_policy(Queue(sqs, "events")))
    visit("queues/events/settings")
    press(page, "Delete queue")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("It is the dead-letter queue of orders")
    expect(dialog.get_by_role("listitem")).to_have_text(["events:dead-letters: 1 message"])


def test_an_action_under_way_is_waited_for_or_reported(page, visit, orders):
    held = []
    page.route("**/messages", lambda route: held.append(route))
    dialog = page.get_by_role("dialog")

    def start_purge():
        press(page, "Purge")
        press(dialog, "Purge")
        wait_for(lambda: page.title() and held)  # Playwright runs a route's handler only during a call.

    orders.send()
    visit()
    follow(page, "orders")
    start_purge()
    press(dialog, "Cancel")
    for _ in range(2):  # A browser lets a page refuse only the first.
        page.keyboard.press("Escape")
    expect(dialog).to_contain_text("under way, and closing would not undo it")
    held.pop().continue_()
    expect(page.get_by_role("status")).to_have_text("Purged orders: 1 message")

    start_purge()
    page.go_back()
    expect(page.get_by_role("status")).to_have_text("“Purge” is still under way")
    held.pop().abort()
    expect(page.get_by_role("status")).to_contain_text("may or may not take effect")

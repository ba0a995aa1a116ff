"""Finding a message, learning why it waits, and moving it."""

import re

from harness.commands import Sluice
from harness.console import complete, expect_mistake, follow, press, previews, submit
from harness.queues import Queue, bodies, redrive_policy
from harness.waiting import make_polled, make_waiting
from playwright.sync_api import expect


def find(page, by, text):
    page.get_by_label("Find by").select_option(by)
    submit(page, "Find", {"What to find": text})


def dead_letters(sqs, *channels):
    """Gives the queue orders, its dead-letter queue, and the ids of one dead letter in each channel."""
    dead = Queue.create(sqs, "orders-dead")
    orders = Queue.create(sqs, "orders", RedrivePolicy=redrive_policy(dead), VisibilityTimeout=0)
    ids = []
    for channel in channels:
        attributes = {"the.tenant": {"DataType": "String", "StringValue": f"is={channel}"}}
        ids.append(
            orders.send(f"order of {channel}", MessageGroupId=channel, MessageAttributes=attributes)["MessageId"]
        )
    assert [len(orders.receive()) for _ in range(2)] == [len(channels), 0]
    return orders, dead, ids


def test_a_dead_letter_is_found_from_its_queue_and_redriven_under_a_new_id(page, visit, sqs):
    orders, dead, ids = dead_letters(sqs, "acme", "zenith")
    visit("queues/orders/messages")
    find(page, "Text", "of acme")
    expect(page.get_by_text("No message matches")).to_be_visible()
    press(page, "Look in orders-dead too")
    expect(previews(page)).to_have_text(["order of acme"])
    find(page, "Attribute", "the.tenant=is=zenith")
    expect(previews(page)).to_have_text(["order of zenith"])
    find(page, "Id", "8812x")
    expect(page.get_by_role("alert")).to_contain_text("whole UUID")
    find(page, "Id", f" {ids[0]} ")
    page.reload()
    expect(page.locator(".facts").last).to_contain_text(re.compile("Dead letter oforders.*after 1 receive"))

    complete(page, "Redrive this one", "Move")
    new_id = orders.receive_one(VisibilityTimeout=600)["MessageId"]
    follow(page, new_id)
    expect(page.get_by_role("region", name="Why it waits")).to_contain_text("In flight since")
    assert bodies(dead.receive()) == ["order of zenith"]


def test_one_message_is_released_moved_or_removed(page, visit, sqs, orders):
    other = Queue.create(sqs, "other")
    for body in ["first", "second", "kept"]:
        orders.send(body, DelaySeconds=900)
    visit("queues/orders/messages")
    previews(page).first.click()
    complete(page, "Release", "Release")
    press(page, "Move")
    submit(page.get_by_role("dialog"), "Move", {"To queue": "absent"})
    expect_mistake(page, "To queue", "no such queue")
    submit(page.get_by_role("dialog"), "Move", {"To queue": "other"})
    expect(previews(page)).to_have_text(["second", "kept"])
    previews(page).first.click()
    complete(page, "Remove", "Remove")
    expect(previews(page)).to_have_text(["kept"])
    assert bodies(other.receive()) == ["first"] and orders.counts() == (0, 0, 1)


def test_a_channel_is_redriven_and_released(page, visit, sqs):
    orders, dead, _ = dead_letters(sqs, "eu-1", "eu-2", "us-1")
    visit("queues/orders-dead")
    complete(page, "Redrive", "Start redrive", {"Only channel": "eu-*"})
    expect(page.locator(".redrive")).to_contain_text(re.compile(r"completed2 of 2 movedfrom eu-\*"))
    assert len(orders.receive(VisibilityTimeout=600)) == 2 and dead.counts() == (1, 0, 0)
    visit("queues/orders/waiting?channel=eu-1")
    complete(page, "Release channel", "Release")
    assert orders.counts() == (1, 1, 0)


def test_a_search_shows_its_progress_and_can_be_stopped(page, visit, server, orders):
    Sluice(server)("send", "orders", input=b"match\n" * 30 + b"other\n" * 10)
    visit("queues/orders/messages?find=match")
    expect(page.get_by_text("Searched 20 of 40")).to_be_visible()
    held = []
    page.route("**/messages?*", lambda route: held.append(route))
    press(page, "Search on")
    with page.expect_event("requestfailed"):
        page.wait_for_function("() => document.querySelector('.searched button').textContent === 'Stop'")
        while not held:
            page.wait_for_timeout(10)
        press(page, "Stop")
    page.unroute_all(behavior="ignoreErrors")
    press(page, "Search on")
    expect(page.get_by_text("Searched 40 messages")).to_be_visible()
    expect(previews(page)).to_have_count(30)


def test_each_reason_for_waiting_is_shown(page, visit, sqs):
    for reason, one in make_waiting(sqs, "jobs").items():
        visit(f"queues/{one.queue}/messages?by=id&find={one.id}")
        expect(page.get_by_role("region", name="Why it waits")).to_contain_text(re.compile(one.words))
        if reason != "spent":
            follow(page, "Waiting")
            expect(page.locator(".wait").filter(has_text=re.compile(one.words))).to_contain_text(one.channel)

    waiting, poll = make_polled(sqs, "jobs")
    page.route(re.compile(r"/(waits|messages)\b"), lambda route: (poll(), route.continue_()))
    for one in waiting.values():
        visit(f"queues/{one.queue}/messages?by=id&find={one.id}")
        expect(page.get_by_role("region", name="Why it waits")).to_contain_text(one.words)
        visit(f"queues/{one.queue}/waiting?channel={one.channel}")
        expect(page.locator(".wait")).to_contain_text(one.words)

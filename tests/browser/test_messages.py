from harness.console import complete, follow, press, previews, row_names, submit
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, bodies, redrive_policy
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>&amp;\"'#?%41+"


def test_a_message_is_sent(page, visit, orders):
    visit("queues/orders/messages")
    expect(page.get_by_text("No messages")).to_be_visible()
    press(page, "Send")
    dialog = page.get_by_role("dialog")
    press(dialog, "Add attribute")
    submit(dialog, "Send", {"Body": "two\nlines é", "Channel": "acme", "Attribute 1": "kind", "Value 1": "test"})
    expect(previews(page)).to_have_text(["two lines é"])
    message = orders.channel("acme").receive_one(MessageAttributeNames=["All"])
    assert (message["Body"], message["MessageAttributes"]["kind"]["StringValue"]) == ("two\nlines é", "test")
    complete(page, "Send", "Send", {"Body": "later", "Delay, in seconds": "600"})
    assert orders.counts() == (0, 1, 1)


def test_messages_are_browsed_without_being_changed(page, visit, orders):
    orders.send("taken")
    orders.receive_one(VisibilityTimeout=600)
    orders.send("later", DelaySeconds=600)
    orders.channel("acme").send_all(range(22))
    visit("queues/orders/messages")
    expect(previews(page)).to_have_count(20)
    press(page, "Next")
    page.reload()
    expect(previews(page)).to_have_text(["18", "19", "20", "21"])
    for state, body in {"In flight": "taken", "Delayed": "later"}.items():
        press(page, state)
        expect(previews(page)).to_have_text([body])
    page.reload()
    expect(previews(page)).to_have_text(["later"])
    assert orders.counts() == (22, 1, 1)
    assert orders.receive_one()["Attributes"]["ApproximateReceiveCount"] == "1"


def test_one_channel_is_purged(page, visit, orders):
    for channel in ("acme", "acme-2"):
        orders.channel(channel).send(channel)
    visit("queues/orders/messages")
    page.get_by_label("Channel id").fill("acme")
    expect(previews(page)).to_have_text(["acme"])
    complete(page, "Purge channel", "Purge")
    expect(page.get_by_text("No messages")).to_be_visible()
    assert bodies(orders.receive()) == ["acme-2"]


def test_a_prefix_is_purged_but_never_in_place_of_a_channel_of_that_name(page, visit, orders):
    for channel in ("acme/1", "acme/*", "globex"):
        orders.send(channel, MessageGroupId=channel)
    visit("queues/orders/messages")
    page.get_by_label("Channel id").fill("acme/*")
    expect(previews(page)).to_have_text(["acme/*"])
    complete(page, "Purge channel", "Purge")
    expect(previews(page)).to_have_text(["acme/1"])
    assert orders.counts() == (2, 0, 0)
    complete(page, "Purge channels", "Purge")
    expect(page.get_by_role("status")).to_have_text("Purged channels acme/*: 1 message")
    assert bodies(orders.receive()) == ["globex"]


def test_a_channel_is_purged_everywhere(page, visit, sqs, orders):
    dead = Queue.create(sqs, "dead")
    orders.set(RedrivePolicy=redrive_policy(dead))
    for queue, channel in ((orders, "acme"), (dead, "acme"), (dead, "globex")):
        queue.channel(channel).send(channel)
    visit("queues/orders/messages?channel=acme")
    press(page, "Purge channel")
    page.get_by_label("Where").select_option(label="Also its dead-letter queues and consumer groups")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["orders: 1 message", "dead: 1 message"])
    submit(page.get_by_role("dialog"), "Purge")
    expect(page.get_by_role("status")).to_have_text("Purged channel acme: 2 messages in 2 queues")
    assert (bodies(orders.receive()), bodies(dead.receive())) == ([], ["globex"])


def test_markup_stays_text(page, visit, server):
    queue = Oci(server).create_queue(display_name=MARKUP)
    queue.put(entry(MARKUP, channel=MARKUP, properties={"note": MARKUP}))
    planted = page.locator("body script, main img, dialog img")

    visit()
    expect(row_names(page, "Queues").first).to_contain_text(MARKUP)
    expect(planted).to_have_count(0)
    row_names(page, "Queues").first.get_by_role("link").click()
    press(page, f"Set rule on {MARKUP}")
    submit(page, "Save rule", {"Weight": "2"})
    expect(page.get_by_role("status")).to_have_text(f"Saved the rule on {MARKUP}")
    expect(row_names(page, "Rules")).to_have_text([MARKUP])
    expect(planted).to_have_count(0)

    follow(page, MARKUP)
    expect(page.get_by_label("Channel id")).to_have_value(MARKUP)
    previews(page).click()
    expect(page.locator("pre")).to_have_text(MARKUP)
    expect(page.locator(".details").get_by_text(MARKUP, exact=True)).to_have_count(3)  # Body, attribute and channel.
    press(page, "Purge channel")
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(f"Purge channel {MARKUP}?")
    expect(planted).to_have_count(0)


def test_a_redrive_shows_progress_and_is_stopped(page, visit, sqs, orders):
    dead = Queue.create(sqs, "dead")
    orders.set(RedrivePolicy=redrive_policy(dead))
    dead.send_all(range(200))
    visit("queues/dead")
    complete(page, "Redrive", "Start redrive", {"To queue": "orders", "Most per second": "1"})
    expect(page.get_by_role("progressbar")).not_to_have_attribute("value", "0")
    press(page, "Stop")
    expect(page.get_by_role("article")).to_contain_text("cancelled")
    expect(page.get_by_role("article")).to_contain_text(f"{orders.counts()[0]} of 200 moved")


def test_a_consumer_groups_dead_letters_are_redriven(page, visit, server):
    queue = Oci(server).create_grouped_queue(display_name="events", dead_letter_queue_delivery_count=1)
    group = queue.add_group("audit")
    queue.put("poison")
    group.update(group.get()[0].receipt, 0)
    visit()
    row_names(page, "Queues").filter(has_text="audit").get_by_role("link").click()
    page.get_by_text("Dead letters go to").get_by_role("link").click()
    complete(page, "Redrive", "Start redrive")
    expect(page.get_by_role("article")).to_contain_text("completed1 of 1 moved")
    assert group.contents() == ["poison"]

"""A form says what is wrong where it is wrong, and never reports what did not happen."""

from harness.console import complete, expect_mistake, press, submit
from harness.queues import Queue, redrive_policy
from playwright.sync_api import expect


def test_each_mistake_is_shown_beside_its_field_in_its_words(page, visit, sqs, orders):
    visit("queues/orders/settings")
    delay, wait, first = "Delay, in seconds", "Poll wait, in seconds", "First retry delay, in seconds"
    submit(page, "Save settings", {delay: "soon", wait: "-1"})
    expect_mistake(page, delay, "“Delay” must be a number.")
    expect_mistake(page, wait, "“Poll wait” must be a number.")
    submit(page, "Save settings", {delay: " 5 ", wait: "1", first: "9", "Longest retry delay, in seconds": "2"})
    expect_mistake(page, first, "“First retry delay” cannot exceed “Longest retry delay”.")
    submit(page, "Save settings", {first: "1", "Dead-letter queue": "missing"})
    expect_mistake(page, "Dead-letter queue", "does not exist")
    Queue.create(sqs, "dead")
    submit(page, "Save settings", {"Dead-letter queue": "dead ", "Receives before dead-lettering": "0"})
    expect_mistake(page, "Receives before dead-lettering", "“Receives before dead-lettering” must be a whole number")
    submit(page, "Save settings", {"Receives before dead-lettering": "3"})
    expect(page.get_by_text("Dead letters go to dead after 3 receives.")).to_be_visible()
    assert orders.attributes()["DelaySeconds"] == "5"

    orders.set(DelaySeconds=7)
    with page.expect_response(lambda response: '"VisibilityTimeout":"11"' in (response.request.post_data or "")):
        submit(page, "Save settings", {"Visibility timeout, in seconds": "11"})
    assert orders.attributes("DelaySeconds", "VisibilityTimeout") == {"DelaySeconds": "7", "VisibilityTimeout": "11"}


def test_a_send_blames_its_field_and_says_when_it_was_a_duplicate(page, visit, sqs):
    ledger = Queue.create(sqs, "ledger.fifo", FifoQueue="true")
    visit("queues/ledger.fifo")
    complete(page, "Send", "Send", {"Body": " first ", "Channel": "acme ", "Deduplication id": "once"})
    press(page, "Send")
    dialog = page.get_by_role("dialog")
    press(dialog, "Add attribute")
    submit(dialog, "Send", {"Channel": "a b"})
    expect_mistake(dialog, "Body", "This is needed.")
    submit(dialog, "Send", {"Body": "second", "Attribute 1": "a b", "Value 1": "x"})
    expect_mistake(dialog, "Channel", "“Channel” must be 1 to 128")
    submit(dialog, "Send", {"Channel": "acme"})
    expect_mistake(dialog, "Attribute 1", "Its name may have only letters")
    submit(dialog, "Send", {"Attribute 1": "kind", "Deduplication id": "once"})
    expect_mistake(dialog, "Deduplication id", "Not sent")
    assert ledger.counts() == (1, 0, 0)
    assert ledger.channel("acme").receive_one()["Body"] == " first "


def test_creating_a_queue_that_exists_says_so(page, visit, orders):
    visit()
    press(page, "Create queue")
    dialog = page.get_by_role("dialog")
    submit(dialog, "Create", {"Name": "orders "})
    expect_mistake(dialog, "Name", "exists already")
    dialog.get_by_text("More settings").click()
    dialog.get_by_label("Partitions").fill("9999")
    dialog.get_by_text("More settings").click()
    submit(dialog, "Create", {"Name": " jobs "})
    expect_mistake(dialog, "Partitions", "“Partitions” must be a whole number")
    submit(dialog, "Create", {"Partitions": "2"})
    expect(page.get_by_role("heading", level=1)).to_have_text("jobs 2 partitions")


def test_a_queue_is_not_redriven_to_itself(page, visit, sqs, orders):
    orders.set(RedrivePolicy=redrive_policy(Queue.create(sqs, "dead")))
    visit("queues/dead")
    press(page, "Redrive")
    submit(page.get_by_role("dialog"), "Start redrive", {"To queue": "dead"})
    expect_mistake(page, "To queue", "A queue cannot be redriven to itself.")

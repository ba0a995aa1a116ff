from harness.console import follow, submit
from harness.queues import Queue
from playwright.sync_api import expect


def test_the_trail_shows_who_did_what_to_a_queue_even_a_deleted_one(page, visit, sqs, orders):
    orders.set(VisibilityTimeout=60)
    orders.send(MessageGroupId="<b>acme</b>")
    sqs.purge_queue(QueueUrl=orders.channel("<b>acme</b>").url)
    sqs.delete_queue(QueueUrl=Queue.create(sqs, "gone").url)
    entries = page.get_by_role("list", name="Audit trail").locator("> li")
    of_orders = ["Purged orders channel <b>acme</b> · 1 message", "VisibilityTimeout 30 → 60", "Created orders"]

    visit()
    follow(page, "Audit")
    expect(entries).to_contain_text(["Deleted gone", "Created gone", *of_orders])
    expect(entries.first).to_contain_text("By an unsigned request at 127.0.0.1, through SQS")
    submit(page, "Show", {"Queue": "gone "})
    expect(entries).to_have_count(2)
    page.reload()
    expect(entries).to_contain_text(["Deleted gone", "Created gone"])

    visit("queues/orders")
    follow(page.get_by_role("navigation", name="Queue", exact=True), "Audit")
    expect(entries).to_have_count(3)
    expect(entries).to_contain_text(of_orders)

import json
import re

from harness.console import complete, expect_mistake, follow, press, row_names, submit, tile
from harness.queues import Queue
from playwright.sync_api import expect


def test_a_queue_is_created_edited_and_deleted(page, visit, sqs):
    visit()
    expect(page.get_by_text("No queues yet")).to_be_visible()
    Queue.create(sqs, "dead")
    press(page, "Create queue")
    dialog = page.get_by_role("dialog")
    submit(dialog, "Create", {"Name": "no spaces", "Dead-letter queue": "dead"})
    expect(dialog.get_by_role("alert")).to_contain_text("letters, digits, hyphens or underscores")
    submit(dialog, "Create", {"Name": "jobs"})
    expect(page.get_by_text("Dead letters go to dead after 5 receives.")).to_be_visible()

    jobs = Queue(sqs, "jobs")
    follow(page, "Settings")
    page.get_by_label("Channel scheduling").select_option("Random")
    submit(page, "Save settings", {"Visibility timeout, in seconds": "99999", "Receives before dead-lettering": "2"})
    expect_mistake(
        page, "Visibility timeout, in seconds", "“Visibility timeout” must be a whole number from 0 to 43200."
    )
    submit(page, "Save settings", {"Visibility timeout, in seconds": "90"})
    expect(page.get_by_role("status")).to_have_text("Saved the settings")
    saved = jobs.attributes()
    assert (saved["VisibilityTimeout"], saved["ChannelScheduling"]) == ("90", "random")
    assert json.loads(saved["RedrivePolicy"])["maxReceiveCount"] == 2
    assert "MaxQueueBytes" not in saved

    press(page, "Delete queue")
    submit(dialog, "Delete", {"Type its name to confirm": "job"})
    expect(dialog.get_by_role("alert")).to_have_text("That is not this queue's name.")
    submit(dialog, "Delete", {"Type its name to confirm": "jobs"})
    expect(row_names(page, "Queues")).to_have_text(["dead"])
    visit("queues/jobs")
    expect(page.get_by_text("There is no queue called jobs")).to_be_visible()


def test_a_fifo_queue_is_created_and_sent_to(page, visit, sqs):
    visit()
    complete(page, "Create queue", "Create", {"Name": "ledger.fifo"})
    for _ in range(2):
        complete(page, "Send", "Send", {"Body": "the same", "Channel": "acme"})
    assert Queue(sqs, "ledger.fifo").counts() == (2, 0, 0)


def test_queues_are_paged_searched_and_ranked(page, visit, sqs):
    queues = [Queue.create(sqs, f"q{number:02}") for number in range(53)]
    queues[51].send_all("abc")
    visit()
    names = row_names(page, "Queues")
    expect(names).to_have_count(50)
    press(page, "Next")
    expect(names).to_have_text(["q50", "q51", "q52"])
    page.reload()
    expect(names).to_have_text(["q50", "q51", "q52"])
    press(page, "Backlog")
    expect(names.first).to_have_text("q51")
    page.get_by_label("Find a queue").fill(" Q5 ")
    expect(names).to_have_text(["q51", "q50", "q52"])
    page.reload()
    expect(names).to_have_text(["q51", "q50", "q52"])
    follow(page, "q50")
    follow(page, "Queues")
    expect(page.get_by_label("Find a queue")).to_have_value("Q5")
    expect(names).to_have_text(["q51", "q50", "q52"])


def test_figures_and_charts_follow_the_queue(page, visit, orders):
    visit("queues/orders")
    expect(tile(page, "Ready")).to_have_text("0")
    orders.send_all(range(12))
    orders.receive(5, VisibilityTimeout=600)
    expect(tile(page, "Ready")).to_have_text("7")
    expect(page.get_by_role("figure", name="Depth")).to_contain_text(re.compile(r"Ready7In flight5Delayed0"))

    def keep_sending(route):
        orders.send()
        route.continue_()

    page.route("**/queues/orders", keep_sending)
    expect(page.get_by_role("figure", name="Per second")).to_contain_text(re.compile(r"Sent[0.]*[1-9]"))
    page.unroute_all(behavior="wait")


def test_a_purge_asks_first(page, visit, orders):
    orders.send_all("abc")
    visit("queues/orders")
    press(page, "Purge")
    expect(page.get_by_role("dialog")).to_contain_text("deletes its 3 messages")
    page.keyboard.press("Enter")  # Cancel has the focus.
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert orders.counts() == (3, 0, 0)
    complete(page, "Purge", "Purge")
    assert orders.counts() == (0, 0, 0)


def test_one_server_shows_its_shards(page, visit, server, orders):
    visit()
    follow(page, "Nodes")
    node = page.get_by_role("region", name=f"127.0.0.1:{server.port}")
    expect(node.get_by_role("listitem")).to_contain_text(["Shard 0", "Shard 1"])
    expect(node.get_by_text("1 partition", exact=True)).to_be_visible()
    memory = page.get_by_role("region", name="Memory")
    expect(memory.get_by_role("meter", name="Messages and channels")).to_have_attribute("max", re.compile(r"\d{8}"))

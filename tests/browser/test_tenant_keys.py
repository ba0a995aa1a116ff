import pytest
from harness.console import complete, follow, previews, row_names, submit, tile
from harness.guarded import SECRET, tenanted_server
from harness.queues import Queue
from harness.sdk import sqs_as
from playwright.sync_api import expect


@pytest.fixture
def server(tmp_path):
    with tenanted_server(tmp_path) as running:
        jobs = Queue.create(sqs_as(running), "ours-jobs")
        for channel in ("acme/1", "rival/1"):
            jobs.channel(channel).send(f"for {channel}")
        yield running


def test_a_tenant_sees_and_uses_only_its_channels(page, visit):
    visit()
    submit(page, "Sign in", {"Key id": "acme", "Secret": SECRET})
    follow(page, "ours-jobs")
    expect(page.get_by_text("only acme/*")).to_be_visible()
    expect(tile(page, "Ready")).to_have_text("1")
    expect(row_names(page, "Channels")).to_have_text(["acme/1"])
    complete(page, "Send", "Send", {"Body": "more", "Channel": "acme/1"})
    follow(page, "acme/1")
    expect(previews(page)).to_have_text(["for acme/1", "more"])
    visit("queues/ours-jobs/messages")
    expect(page.get_by_text("This key may read only those within acme/*")).to_be_visible()
    follow(page, "Settings")
    expect(page.get_by_label("Visibility timeout")).to_have_value("30")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_key_to_view_is_offered_no_message_and_no_change(page, visit):
    visit()
    submit(page, "Sign in", {"Key id": "viewer", "Secret": SECRET})
    expect(row_names(page, "Queues")).to_have_text(["ours-jobs"])
    expect(page.get_by_role("button", name="Create queue")).to_have_count(0)
    follow(page, "ours-jobs")
    expect(tile(page, "Ready")).to_have_text("2")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Queues", "Topics", "Audit", "Overview", "Waiting", "Settings", "Audit"]
    )
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(
        ["15 min", "1 hour", "6 hours", "Backlog", "Wait", "Consumers' time"]
    )

import json

import pytest
from harness.admin import Admin
from harness.backlogs import await_deliveries
from harness.console import complete, expect_mistake, follow, press, previews, row_names, submit, tile
from harness.guarded import KEYS, SECRET, GuardedServer
from harness.listener import ALLOW_LOOPBACK, Listener, retrying, subscribe_listener
from harness.queues import Queue, bodies
from harness.sdk import sqs_as
from harness.server import Server
from harness.topics import Topic, dead_letters_to, sns_as, sns_client, take
from playwright.sync_api import expect


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, *ALLOW_LOOPBACK) as running:
        yield running


@pytest.fixture
def events(server):
    return Topic.create(sns_client(server.url), "events")


def test_a_topic_from_creation_to_deletion(page, visit, orders):
    visit("topics")
    complete(page, "Create topic", "Create", {"Name": "events"})
    press(page, "Subscribe")
    dialog = page.get_by_role("dialog")
    submit(dialog, "Subscribe", {"Queue or URL": "orders", "Filter": '{"kind": "paid"}'})
    expect_mistake(dialog, "Filter", "array")
    submit(dialog, "Subscribe", {"Filter": '{"kind": ["paid"]}'})

    follow(page.get_by_role("navigation", name="Subscription"), "Settings")
    page.get_by_label("Filter on").select_option("Body")
    page.get_by_label("Form", exact=True).select_option("Raw")
    submit(page, "Save", {"Filter": '{"order": {"kind": ["<b>"]}}'})
    expect(page.get_by_text("Saved the settings")).to_be_visible()

    follow(page, "@events")
    expect(row_names(page, "Subscriptions")).to_have_text(["orders raw filtered"])
    body = json.dumps({"order": {"kind": "<b>"}})
    complete(page, "Publish", "Publish", {"Body": body})
    assert bodies(take(orders)) == [body]
    expect(tile(page, "Published")).to_have_text("1")

    follow(page, "Settings")
    complete(page, "Delete topic", "Delete", {"Type its name to confirm": "events"})
    expect(page.get_by_text("No topics yet")).to_be_visible()
    follow(page, "Audit")
    expect(page.locator(".audit-entry").first).to_contain_text("Deleted topic @events")


def test_a_failing_endpoint_is_found_looked_into_and_retried(page, visit, events):
    with Listener() as listener:
        subscribe_listener(events, listener, DeliveryPolicy=retrying(1, seconds=1800))
        listener.answer_in_turn(503)
        published = events.publish("<img src=x>", Subject="Paid")["MessageId"]
        visit("topics")
        expect(row_names(page, "Topics")).to_have_text(["@events 1 failing"])
        follow(page, "@events")
        follow(page, listener.url)
        expect(page.get_by_label("Why it fails")).to_contain_text("HTTP 503")
        follow(page, "Backlog")
        expect(previews(page)).to_have_text(["<img src=x>"])
        previews(page).click()
        expect(page.locator(".details")).to_contain_text(published)
        complete(page, "Retry now", "Retry")
        expect(tile(page, "Backlog")).to_have_text("0")
        expect(page.get_by_label("Why it fails")).to_have_count(0)


def test_losses_show_by_cause_and_dead_letters_are_redriven(page, visit, server, sqs, events):
    dead = Queue.create(sqs, "dead")
    subscription = events.subscribe_raw(dead.arn.replace("dead", "late"), RedrivePolicy=dead_letters_to(dead))
    events.publish("again")
    await_deliveries(Admin(server), subscription, deadLettered=1)
    late = Queue.create(sqs, "late")
    visit("queues/late")
    follow(page, "@events")
    expect(row_names(page, "Given up")).to_have_text(["The queue does not exist."])
    complete(page, "Redrive dead letters", "Start redrive")
    expect(page.get_by_text("1 of 1 moved")).to_be_visible()
    assert bodies(take(late)) == ["again"]


def test_a_key_gets_only_the_buttons_of_its_grants(page, tmp_path_factory):
    server = GuardedServer(tmp_path_factory.mktemp("guarded"))
    server.write_keys(KEYS | {"publisher": {"send": ["@events"]}})
    with server:
        Topic.create(sns_as(server), "events").subscribe(Queue.create(sqs_as(server), "orders"))
        page.goto(f"{server.url}/console#/topics/@events")
        submit(page, "Sign in", {"Key id": "publisher", "Secret": SECRET})
        complete(page, "Publish", "Publish", {"Body": "é"})
        expect(page.locator(".title").get_by_role("button")).to_have_text(["Publish"])
        follow(page, "orders")
        expect(page.get_by_label("Why it fails")).to_contain_text("policy does not allow")
        expect(page.locator(".title").get_by_role("button")).to_have_count(0)
        tabs = page.get_by_role("navigation", name="Subscription").get_by_role("link")
        expect(tabs).to_have_text(["Overview", "Waiting", "Settings", "Audit"])

import json

import pytest
from harness.console import complete, expect_mistake, follow, press, previews, row_names, submit
from harness.guarded import KEYS, SECRET, GuardedServer, key_entry
from harness.queues import Queue, redrive_policy
from harness.sdk import sqs_as
from harness.server import Server
from playwright.sync_api import expect


def sign_in(page, key_id, secret=SECRET):
    submit(page, "Sign in", {"Key id": key_id, "Secret": secret})


@pytest.fixture
def server(tmp_path):
    with GuardedServer(tmp_path) as running:
        yield running


def test_it_signs_where_the_browser_has_no_web_crypto(page, tmp_path):
    (tmp_path / "sluice.toml").write_text(key_entry("test", manage=["*"]))
    sent = []
    page.on("request", lambda request: sent.append(f"{request.url} {request.headers} {request.post_data}"))
    with Server(tmp_path, "--config", "sluice.toml") as server:
        page.goto(f"http://remote.test:{server.port}/console")
        assert page.evaluate("crypto.subtle") is None
        sign_in(page, "test", "not-the-secret-at-all")
        expect(page.get_by_role("alert")).to_contain_text("signature")
        sign_in(page, "test")
        complete(page, "Create queue", "Create", {"Name": "jobs.fifo"})
        complete(page, "Send", "Send", {"Body": "é", "Channel": "a+b/(c)*'~%"})
        complete(page, "Add rule", "Save rule", {"Channel or prefix": "é *", "Weight": "2"})
        follow(page, "a+b/(c)*'~%")
        page.reload()
        expect(previews(page)).to_have_text(["é"])
        press(page, "Sign out test")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert not [request for request in sent if SECRET in request]


def test_a_queue_is_created_used_and_deleted_over_tls(page, visit):
    visit()
    assert page.url.startswith("https://")
    sign_in(page, " manager ", f"{SECRET} ")
    press(page, "Create queue")
    submit(page, "Create", {"Name": "theirs-jobs"})
    expect_mistake(page, "Name", "This key may create only ours-*.")
    submit(page, "Create", {"Name": "ours-jobs"})
    complete(page, "Send", "Send", {"Body": "sealed"})
    follow(page, "Messages")
    expect(previews(page)).to_have_text(["sealed"])
    follow(page, "Settings")
    complete(page, "Delete queue", "Delete", {"Type its name to confirm": "ours-jobs "})
    expect(page.get_by_text("No queues yet")).to_be_visible()


def test_only_what_the_key_may_do_is_offered(page, visit, server):
    server.write_keys({"test": KEYS["test"], "owner": {"manage": ["jobs"]}})
    server.reload()
    denial = {"Effect": "Deny", "Principal": {"AWS": "owner"}, "Action": ["sqs:PurgeQueue", "sqs:DeleteQueue"]}
    dead = Queue.create(sqs_as(server), "dead")
    Queue.create(sqs_as(server), "jobs", RedrivePolicy=redrive_policy(dead), Policy=json.dumps({"Statement": denial}))
    visit("keys")
    sign_in(page, "owner")
    expect(page.get_by_text("This page is for administrators")).to_be_visible()
    follow(page, "Queues")
    expect(row_names(page, "Queues").get_by_role("link")).to_have_text(["jobs"])
    expect(page.get_by_role("button", name="Create queue")).to_have_count(0)  # Its one name is taken.
    visit("queues/jobs/settings")
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(["Send", "Export", "Import", "Save settings"])
    expect(page.get_by_text("Dead letters go to dead")).to_be_visible()
    expect(page.get_by_role("link", name="dead")).to_have_count(0)


def test_a_key_sees_only_what_its_grants_allow_until_it_is_withdrawn(page, visit, server):
    for name in ("ours-jobs", "theirs-jobs"):
        Queue.create(sqs_as(server), name).channel("acme").send()
    visit()
    sign_in(page, "sender")
    expect(row_names(page, "Queues")).to_have_text(["ours-jobs"])
    follow(page, "ours-jobs")
    expect(row_names(page, "Channels")).to_have_text(["acme"])
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Queues", "Topics", "Audit", "Overview", "Waiting", "Settings", "Audit"]
    )
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(
        ["Send", "Import", "15 min", "1 hour", "6 hours", "Backlog", "Wait", "Consumers' time"]
    )
    visit("queues/ours-jobs:dead-letters")  # The colon is encoded twice in a signature.
    expect(page.get_by_text("There is no queue called")).to_be_visible()
    visit("queues/theirs-jobs")
    expect(page.get_by_role("alert")).to_contain_text("not authorized")

    server.write_keys({"test": KEYS["test"]})
    server.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_policy_that_does_not_do_what_it_seems_to_is_marked(page, visit, server):
    flawed = '{"Statement": {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMesage"}}'
    jobs = Queue.create(sqs_as(server), "ours-jobs", Policy=flawed)
    visit()
    sign_in(page, "test")
    expect(page.get_by_text("check policy")).to_be_visible()
    visit("queues/ours-jobs")
    warnings = page.get_by_role("region", name="Policy warnings")
    expect(warnings).to_contain_text("sqs:SendMesage is no action of SQS")
    jobs.set(Policy="")
    expect(warnings).to_be_hidden()

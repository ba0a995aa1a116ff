"""What each grant on a topic shows and allows in the admin API and the metrics."""

import pytest
from harness.admin import Admin, AdminError
from harness.backlogs import pause
from harness.guarded import KEYS, SECRET, GuardedServer
from harness.metrics import scrape
from harness.queues import Queue
from harness.sdk import sqs_as
from harness.topics import Topic, sns_as

TOPIC_KEYS = {
    "viewer": {"view": ["@shop"]},
    "reader": {"receive": ["@shop"]},
    "owner": {"manage": ["@shop"]},
    "acme": {"manage": ["@shop~acme/*"]},
    "of-queues": {"manage": ["shop*"]},
}
WHOLE = {"viewer", "reader", "owner"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The server, and a subscription whose backlog has a message of acme's and one of a rival's."""
    server = GuardedServer(tmp_path_factory.mktemp("topic-views"))
    server.write_keys(KEYS | TOPIC_KEYS)
    with server:
        topic = Topic.create(sns_as(server), "shop")
        subscription = topic.subscribe(f"{Queue.create(sqs_as(server), 'shop').arn}~rival/inbox")
        pause(Admin(server), subscription)
        for channel in ("acme/1", "rival/1"):
            topic.publish("private-body", MessageGroupId=channel)
        yield server, subscription.name


@pytest.mark.parametrize(
    "method, path, query, holders",
    [
        ("GET", "/queues/@shop", {}, WHOLE | {"acme"}),
        ("GET", "/subscriptions", {"topic": "@shop"}, WHOLE),
        ("GET", "/audit", {"queue": "@shop"}, WHOLE | {"acme"}),
        ("GET", "/queues/{}", {}, WHOLE | {"acme"}),
        ("GET", "/queues/{}/waits", {}, WHOLE),
        ("GET", "/queues/{}/messages", {}, {"reader", "owner"}),
        ("GET", "/queues/{}/messages", {"prefix": "acme/*", "explain": "true"}, {"reader", "owner", "acme"}),
        ("POST", "/queues/{}/release", {}, {"owner"}),
        ("DELETE", "/queues/{}/messages", {"channel": "acme/none"}, {"owner", "acme"}),
        ("POST", "/queues/{}/redrives", {"destination": "shop"}, set()),
        ("POST", "/queues/shop/redrives", {"destination": "{}"}, set()),
    ],
)
def test_a_route_takes_its_grant(shop, method, path, query, holders):
    server, subscription = shop
    query = {name: value.format(subscription) for name, value in query.items()}
    answers = {}
    for key in TOPIC_KEYS:
        try:
            answers[key] = str(Admin(server, key).call(method, path.format(subscription), **query))
        except AdminError as error:
            assert error.code == "AccessDenied", key
    assert set(answers) == holders
    assert "rival" not in answers.get("acme", "") and "private-body" not in answers.get("viewer", "")


def test_listings_and_metrics_hold_only_what_the_key_may_see(shop):
    server, subscription = shop

    def seeing(look):
        return {key for key in TOPIC_KEYS if look(key)}

    assert seeing(lambda key: Admin(server, key).get("/topics")["total"]) == WHOLE | {"acme"}
    assert seeing(lambda key: "figures" in str(Admin(server, key).get("/topics"))) == WHOLE
    assert seeing(lambda key: Admin(server, key).get("/subscriptions")["total"]) == WHOLE
    assert seeing(lambda key: subscription in scrape(server, f"{key}:{SECRET}")) == WHOLE
    assert seeing(lambda key: Admin(server, key).get("/server")["mayCreateTopics"]) == {"owner"}
    assert "fedBy" not in Admin(server, "of-queues").get("/queues/shop")

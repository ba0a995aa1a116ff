"""The provider's own fixed waits make this take about five minutes."""

from pathlib import Path

from harness.queues import Queue, bodies
from harness.sdk import sqs_as
from harness.toolchains import opentofu
from harness.topics import Subscription, Topic, sns_as, take


def test_apply_then_no_change_then_destroy(guarded, tmp_path):
    tofu = opentofu(guarded, Path(__file__).parent / "opentofu/main.tf", tmp_path)
    assert "7 added" in tofu("apply", "-auto-approve")
    assert "No changes" in tofu("plan", "-detailed-exitcode")

    sns = sns_as(guarded)
    orders = Topic(sns, "arn:aws:sns:us-east-1:000000000000:orders")
    orders.publish_all(['{"order": {"total": 99}}', '{"order": {"total": 100}}'])
    assert bodies(take(Queue(sqs_as(guarded), "large-orders"))) == ['{"order": {"total": 100}}']

    # The provider must not mind an attribute that only Sluice has.
    Subscription(sns, orders.subscriptions()[0]["SubscriptionArn"]).set(MaxBacklogBytes=1 << 24)
    assert "No changes" in tofu("plan", "-detailed-exitcode")
    assert "7 destroyed" in tofu("destroy", "-auto-approve")
    assert (sns.list_topics()["Topics"], sns.list_subscriptions()["Subscriptions"]) == ([], [])

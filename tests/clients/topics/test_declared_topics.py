"""[[topics]] in the config file."""

import base64
import concurrent.futures
import json
import re

import pytest
from harness.admin import Admin
from harness.cluster import Cluster
from harness.guarded import GuardedServer
from harness.listener import ALLOW_LOOPBACK, Answer, Listener, follow
from harness.queues import Queue, bodies, channel_of
from harness.sdk import sqs_client
from harness.server import ROOT, Server, run_sluice
from harness.topics import Subscription, Topic, sns_client, take

MANUAL = (ROOT / "docs/topics.md").read_text()
[EXAMPLE] = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
ORDERS = '[[queues]]\nname = "q"\n[[topics]]\nname = "orders"\n'
SUBSCRIPTION = ORDERS + "[[topics.subscriptions]]\n"


def serving(directory, text, *flags):
    (directory / "sluice.toml").write_bytes(text.encode())
    return Server(directory, "--config", directory / "sluice.toml", *flags)


def refusal(directory, text):
    (directory / "sluice.toml").write_text(text)
    flags = ["--listen", "127.0.0.1:0", "--data", directory / "data", "--config", directory / "sluice.toml"]
    return run_sluice("serve", *flags, *ALLOW_LOOPBACK, status=1).stderr.splitlines()[-1]


def orders_of(server):
    return Topic(sns_client(server.url), "arn:aws:sns:us-east-1:000000000000:orders")


@pytest.mark.one_process
def test_the_manuals_example_is_set_up_once_and_put_back_after_a_change(tmp_path):
    with serving(tmp_path, "\ufeff" + EXAMPLE.replace("\n", "\r\n")) as server:
        topic, sqs = orders_of(server), sqs_client(server.url)
        assert topic.attributes()["DisplayName"] == "Orders"
        assert topic.sns.list_tags_for_resource(ResourceArn=topic.arn)["Tags"] == [{"Key": "team", "Value": "shop"}]
        for kind in ("placed", "paid"):
            topic.publish(kind, MessageAttributes={"kind": {"DataType": "String", "StringValue": kind}})
        assert bodies(take(Queue(sqs, "billing"))) == ["paid"]
        assert [channel_of(each) for each in take(Queue(sqs, "search"), 2)] == ["orders"] * 2
        subscriptions = topic.subscriptions()
        [billing] = [each["SubscriptionArn"] for each in subscriptions if each["Endpoint"].endswith(":billing")]
        Subscription(topic.sns, billing).set(RawMessageDelivery=False, MaxBacklogBytes=4096)
    with serving(tmp_path, EXAMPLE) as server:
        assert "topics 0, subscriptions 1" in server.output
        attributes = Subscription(orders_of(server).sns, billing).attributes()
        assert (attributes["RawMessageDelivery"], attributes["MaxBacklogBytes"]) == ("true", "4096")
        assert json.loads(attributes["RedrivePolicy"])["deadLetterTargetArn"].endswith(":billing-dead")
    with serving(tmp_path, EXAMPLE) as server:
        assert "from the config" not in server.output
    with serving(tmp_path, "") as server:
        assert orders_of(server).subscriptions() == subscriptions


@pytest.mark.one_process
def test_a_declared_url_needs_no_confirmation_and_follows_its_password(tmp_path):
    with Listener() as listener:
        challenge = Answer(401, {"WWW-Authenticate": 'Basic realm="hook"'})
        listener.answer = lambda call: 200 if "Authorization" in call.headers else challenge
        for password, changes in [("first", True), ("first", False), ("second", True)]:
            url = listener.url.replace("//", f"//user:{password}@")
            with serving(tmp_path, SUBSCRIPTION + f'url = "{url}"', *ALLOW_LOOPBACK) as server:
                assert ("subscriptions 1" in server.output) == changes
                published = orders_of(server).publish()["MessageId"]
                # The last server may have stopped before it had noted its delivery.
                signed = (each for each in iter(listener.next, None) if "Authorization" in each.headers)
                call = next(each for each in signed if each.envelope["MessageId"] == published)
                assert base64.b64decode(call.headers["Authorization"].split()[1]).decode() == f"user:{password}"
                assert follow(call.envelope["UnsubscribeURL"], server)[0] == 403
                assert len(orders_of(server).subscriptions()) == 1
                assert password not in server.output + str(Admin(server).get("/audit"))


@pytest.mark.parametrize(
    "text, complaint",
    [
        ('[[topics]]\nname = "@orders"', ":2: name: give 1 to 256"),
        (ORDERS + '[[topics]]\nname = "orders"', ":6: name: this topic is already declared"),
        (ORDERS + "raw = true", ":5: raw: no such attribute of a topic"),
        (ORDERS + "signature_version = 3", ":5: signature_version: .*1 or 2"),
        (ORDERS + '[topics.subscriptions]\nqueue = "q"', r":5: .*head each one with \[\[topics.subscriptions"),
        (SUBSCRIPTION + "raw = true", ":5: subscriptions: each needs either a queue or a url"),
        (SUBSCRIPTION + 'queue = "typo"', ":6: queue: there is no queue typo"),
        (SUBSCRIPTION + 'queue = "q.fifo"', ":6: queue: .*only to a FIFO topic"),
        (SUBSCRIPTION + 'queue = "q"\ndead_letter_queue = "typo"', ":7: dead_letter_queue: there is no queue typo"),
        (SUBSCRIPTION + 'queue = "q"\nfilter = { kind = "paid" }', ":7: filter: .*FilterPolicy"),
        (SUBSCRIPTION + 'queue = "q"\nraw = true\nraw_message_delivery = true', ":8: .*given twice"),
        (
            SUBSCRIPTION + 'queue = "q"\n[[topics.subscriptions]]\nqueue = "q"',
            ":8: queue: it already has a subscription",
        ),
        (SUBSCRIPTION + 'url = "http://127.0.0.2:9/"', ":6: url: .*--allow-endpoint"),
    ],
)
def test_a_mistake_is_given_its_line(tmp_path, text, complaint):
    assert re.search("sluice.toml" + complaint, refusal(tmp_path, text))


def test_a_subscription_that_its_topic_cannot_have_changes_nothing(tmp_path):
    text = ORDERS + 'maximum_message_size = 1048576\n[[topics.subscriptions]]\nurl = "http://127.0.0.1:9/"'
    assert re.search("sluice.toml:7: url: .*none over HTTP", refusal(tmp_path, text))
    with serving(tmp_path, "") as server:
        assert Admin(server).get("/audit")["entries"] == []


def test_a_server_with_keys_warns_of_a_queue_that_would_refuse_deliveries(tmp_path):
    server = GuardedServer(tmp_path)
    with open(tmp_path / "sluice.toml", "a") as config:
        config.write(SUBSCRIPTION + 'queue = "q"')
    with server:
        assert "The queue q needs a Policy that lets sns.amazonaws.com send" in server.output


def test_nodes_that_start_together_make_each_subscription_once(tmp_path):
    (tmp_path / "sluice.toml").write_text(EXAMPLE)
    cluster = Cluster(tmp_path, "--config", tmp_path / "sluice.toml")
    try:
        with concurrent.futures.ThreadPoolExecutor() as threads:
            list(threads.map(lambda node: node.start(), cluster.nodes))
        assert [len(orders_of(node).subscriptions()) for node in cluster.nodes] == [2, 2, 2]
    finally:
        cluster.kill()
        cluster.balancer.close()

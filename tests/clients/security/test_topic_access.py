"""Grants on topics, their policies, and the queue's say in each delivery."""

import base64
import json

import pytest
from botocore import UNSIGNED
from botocore.exceptions import ClientError
from harness.admin import Admin, AdminError
from harness.backlogs import losses, wait_for_backlog
from harness.guarded import PARTNER_ACCOUNT, GuardedServer
from harness.listener import ALLOW_LOOPBACK, Answer, Listener, follow, subscribe_listener
from harness.managed_keys import create_key
from harness.queues import Queue, bodies, outcomes, refused, wait_for
from harness.sdk import sqs_as
from harness.topics import INVALID, Subscription, Topic, admit, dead_letters_to, sns_as, take, take_until_end

ACCOUNT = "000000000000"
QUEUES = f"arn:aws:sqs:us-east-1:{ACCOUNT}:"
KEYS = {
    "test": {"manage": ["*"]},
    "viewer": {"view": ["@ours-*"]},
    "publisher": {"send": ["@ours-*"]},
    "subscriber": {"receive": ["@ours-*"]},
    "manager": {"manage": ["@ours-*"]},
    "acme": {"manage": ["@ours-*~acme/*"]},
    "rival": {"send": ["@ours-*~rival/*"]},
    "queues": {"manage": ["ours-*", "*~acme/*", "@theirs-*"]},
    "partner": {"account": PARTNER_ACCOUNT},
}
VIEWERS = {"test", "viewer", "publisher", "subscriber", "manager"}
MANAGERS = {"test", "manager"}
PUBLISHERS = MANAGERS | {"publisher"}
TENANTS = {"acme", "rival"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    server = GuardedServer(tmp_path_factory.mktemp("topics"), *ALLOW_LOOPBACK)
    server.write_keys(KEYS)
    with server:
        yield server


@pytest.fixture(scope="module")
def clients(keyed):
    return {key: sns_as(keyed, key) for key in KEYS} | {"anyone": sns_as(keyed, signature_version=UNSIGNED)}


@pytest.fixture(scope="module")
def sqs(keyed):
    return sqs_as(keyed)


@pytest.fixture
def topic(clients, name):
    return Topic.create(clients["test"], name)


@pytest.fixture
def who_may(clients, topic):
    """The callers for whom `act(topic)` works."""

    def allowed(act, key):
        try:
            act(Topic(clients[key], topic.arn))
        except ClientError as error:
            codes = ["AuthorizationError", *["MissingAuthenticationToken"] * (key == "anyone")]
            assert error.response["Error"]["Code"] in codes
            assert error.response["ResponseMetadata"]["HTTPStatusCode"] == 403
            return False
        return True

    return lambda act: {key for key in clients if allowed(act, key)}


def policy(*statements):
    return json.dumps({"Statement": statements})


def allow(action, principal="*", **more):
    return {"Effect": "Allow", "Principal": principal, "Action": action, **more}


def deny(action, principal="*", **more):
    return allow(action, principal, **more) | {"Effect": "Deny"}


def add_and_remove_permission(topic):
    topic.sns.add_permission(TopicArn=topic.arn, Label="a", AWSAccountId=["444455556666"], ActionName=["Publish"])
    topic.sns.remove_permission(TopicArn=topic.arn, Label="a")


CALLS = {
    "publish": (Topic.publish, PUBLISHERS),
    "read": (Topic.attributes, VIEWERS | TENANTS),
    "create again": (lambda t: Topic.create(t.sns, t.name[1:]), VIEWERS | TENANTS),
    "create": (lambda t: Topic.create(t.sns, f"{t.name[1:]}-new").delete(), MANAGERS),
    "delete": (lambda t: Topic(t.sns, f"{t.arn}-absent").delete(), MANAGERS),
    "change": (lambda t: t.set(DisplayName="x"), MANAGERS),
    "list tags": (lambda t: t.sns.list_tags_for_resource(ResourceArn=t.arn), VIEWERS | TENANTS),
    "tag": (lambda t: t.sns.tag_resource(ResourceArn=t.arn, Tags=[{"Key": "a", "Value": ""}]), MANAGERS),
    "untag": (lambda t: t.sns.untag_resource(ResourceArn=t.arn, TagKeys=["a"]), MANAGERS),
    "permit": (add_and_remove_permission, MANAGERS),
    "remove a permission": (lambda t: t.sns.remove_permission(TopicArn=t.arn, Label="a"), MANAGERS),
    "subscribe": (lambda t: t.subscribe(f"{QUEUES}q"), MANAGERS | {"subscriber"}),
    "list subscriptions": (Topic.subscriptions, VIEWERS),
}


@pytest.mark.parametrize("call", CALLS)
def test_each_call_takes_its_grant(who_may, call):
    act, holders = CALLS[call]
    assert who_may(act) == holders


def test_only_a_grant_tells_whether_a_topic_exists(clients, topic):
    for arn in [topic.arn, f"{topic.arn}-absent"]:
        for act in [Topic.attributes, Topic.publish, Topic.delete, lambda t: t.subscribe(f"{QUEUES}q")]:
            with refused("AuthorizationError", "The key queues is not authorized to perform", 403):
                act(Topic(clients["queues"], arn))
    with refused("NotFound", status=404):
        Topic(clients["viewer"], f"{topic.arn}-absent").attributes()


def test_a_grant_on_topics_opens_no_queue(keyed, jobs):
    with refused("AccessDenied", status=403):
        Queue(sqs_as(keyed, "manager"), jobs.url).send()


def test_signature_faults_have_the_codes_of_sqs(keyed):
    for key, code in [(("test", "wrong"), "SignatureDoesNotMatch"), (("nobody",), "InvalidClientTokenId")]:
        with refused(code, status=403):
            sns_as(keyed, *key).list_topics()


def test_listings_show_only_what_is_granted(clients, topic):
    arn = topic.subscribe(f"{QUEUES}q").arn
    signed = {key: sns for key, sns in clients.items() if key != "anyone"}
    assert {key for key, sns in signed.items() if topic.arn in str(sns.list_topics())} == VIEWERS | TENANTS
    assert {key for key, sns in signed.items() if arn in str(sns.list_subscriptions())} == VIEWERS
    for call in [clients["anyone"].list_topics, clients["anyone"].list_subscriptions]:
        with refused("MissingAuthenticationToken", status=403):
            call()


def test_a_subscriber_changes_and_ends_only_its_own(clients, who_may, topic):
    own = Topic(clients["subscriber"], topic.arn).subscribe(f"{QUEUES}own")
    other = topic.subscribe(f"{QUEUES}other")
    assert own.attributes()["SubscriptionPrincipal"] == f"arn:aws:iam::{ACCOUNT}:user/subscriber"
    assert who_may(lambda t: Subscription(t.sns, other.arn).attributes()) == VIEWERS
    assert who_may(lambda t: Subscription(t.sns, other.arn).set(FilterPolicy="")) == MANAGERS
    assert who_may(lambda t: Subscription(t.sns, own.arn).set(FilterPolicy="")) == MANAGERS | {"subscriber"}
    for key in clients.keys() - MANAGERS:
        with refused("AuthorizationError", status=403):
            Subscription(clients[key], other.arn).unsubscribe()
    own.unsubscribe()
    own.unsubscribe()
    assert [entry["SubscriptionArn"] for entry in topic.subscriptions()] == [other.arn]


def test_a_managed_key_may_name_one_topic(keyed, topic, name):
    admin = Admin(keyed)
    sns = sns_as(keyed, *create_key(admin, name, send=[topic.name]))
    Topic(sns, topic.arn).publish()
    with refused("AuthorizationError", status=403):
        Topic(sns, f"{topic.arn}-longer").publish()
    for grant in ["@", "@@a", "a@", f"{topic.name}:id"]:
        with pytest.raises(AdminError, match="Put @ before a topic's name"):
            create_key(admin, f"{name}-bad", send=[grant])


def test_a_tenant_publishes_only_in_its_channels(clients, who_may, topic):
    assert who_may(lambda t: t.publish(MessageGroupId="acme/1")) == PUBLISHERS | {"acme"}
    tenant = Topic(clients["acme"], topic.arn)
    reply = tenant.publish_batch([{"Message": "x", "MessageGroupId": group} for group in ["acme/1", "rival/1"]])
    assert outcomes(reply) == ["ok", "AuthorizationError"]
    assert "Policy" not in tenant.attributes()


def test_a_tenant_cannot_suppress_anothers_message(clients, sqs, name):
    topic = Topic.create(clients["test"], f"{name}.fifo")
    ordered = Queue.create(sqs, f"{name}.fifo", FifoQueue=True)
    admit(ordered, topic)
    topic.subscribe_raw(ordered)
    replies = [
        Topic(clients[key], topic.arn).publish(key, MessageGroupId=f"{key}/{index}", MessageDeduplicationId="same")
        for index, key in enumerate(["acme", "rival", "acme"])
    ]
    assert replies[0]["MessageId"] == replies[2]["MessageId"] != replies[1]["MessageId"]
    assert sorted(bodies(take(ordered, 2))) == ["acme", "rival"]


def test_the_default_policy_allows_nobody_when_terraform_writes_it(keyed, who_may, topic):
    [statement] = json.loads(topic.attributes()["Policy"])["Statement"]
    statement["Action"].append("SNS:Receive")
    topic.set(Policy=policy(statement))
    assert who_may(Topic.publish) == PUBLISHERS
    assert f"policy of topic {topic.name}" not in keyed.output


def test_a_policy_can_let_others_publish_and_subscribe_but_not_manage(clients, who_may, topic):
    clients["test"].add_permission(
        TopicArn=topic.arn, Label="a", AWSAccountId=[PARTNER_ACCOUNT], ActionName=["Publish"]
    )
    assert who_may(Topic.publish) == PUBLISHERS | {"partner"}
    Topic(clients["partner"], topic.arn).publish_all("ab")
    topic.set(Policy=policy(allow("sns:*", Resource=topic.arn)))
    assert who_may(Topic.publish) == clients.keys()
    assert who_may(lambda t: t.subscribe(f"{QUEUES}q")) == KEYS.keys()
    assert who_may(lambda t: t.set(DisplayName="x")) == MANAGERS


def test_a_deny_overrides_grants_but_locks_no_administrator_out(keyed, who_may, topic):
    topic.set(Policy=policy(deny("sns:*")))
    assert who_may(Topic.publish) == who_may(Topic.delete) == set()
    assert who_may(Topic.attributes) == {"test"}
    with pytest.raises(AdminError, match="whose policy denies it"):
        Admin(keyed, "manager").get(f"/queues/{topic.name}/rules")
    topic.set(Policy=policy(deny("sns:Publish", Resource=f"{topic.arn}~acme/*")))
    assert who_may(lambda t: t.publish(MessageGroupId="acme/1")) == set()
    assert who_may(Topic.publish) == PUBLISHERS


def test_a_policy_can_choose_the_endpoints(clients, topic):
    wanted = {"StringLike": {"sns:Endpoint": f"{QUEUES}partner-*"}, "StringEquals": {"sns:Protocol": "sqs"}}
    topic.set(Policy=policy(allow(["sns:Subscribe"], {"AWS": "*"}, Resource=topic.arn, Condition=wanted)))
    partner = Topic(clients["partner"], topic.arn)
    with refused("AuthorizationError", status=403):
        partner.subscribe(f"{QUEUES}other")
    own = partner.subscribe(f"{QUEUES}partner-1")
    own.set(RawMessageDelivery=True)
    assert [entry["SubscriptionArn"] for entry in partner.sns.list_subscriptions()["Subscriptions"]] == [own.arn]
    own.unsubscribe()

    topic.set(Policy=policy(deny("sns:Subscribe", Condition={"StringLike": {"sns:Endpoint": "http://[::1]*"}})))
    with refused("AuthorizationError", "whose policy denies it", 403):
        topic.subscribe("http://[::1]/hook")


def test_a_topics_policy_has_its_own_words(keyed, topic, jobs):
    for statement, cause in [
        (deny("sqs:SendMessage"), "is no action of SNS"),
        (deny("sns:Publish", Resource=jobs.arn), "leaves out this topic"),
    ]:
        with refused(INVALID, cause):
            topic.set(Policy=policy(statement))
    with refused("InvalidAttributeValue", "sns:Endpoint"):
        jobs.set(Policy=policy(allow("sqs:SendMessage", Condition={"StringLike": {"sns:Endpoint": "*"}})))
    topic.set(Policy=policy(allow("sns:Publish", {"Service": "s3.amazonaws.com"})))
    assert f"policy of topic {topic.name}: statement 1: its Principal is a Service" in keyed.output


SNS = {"Service": "sns.amazonaws.com"}
SEND = "sqs:SendMessage"
TOPICS = f"arn:aws:sns:us-east-1:{ACCOUNT}:"


def when(operator, key, value):
    return {"Condition": {operator: {key: value}}}


# A queue's statements, and whether the topic may then deliver. NAME is the name of both.
DELIVERIES = [
    ([], False),
    ([allow(SEND, SNS, Resource=f"{QUEUES}NAME", **when("ArnEquals", "aws:SourceArn", f"{TOPICS}NAME"))], True),
    ([allow(SEND, SNS, **when("ForAllValues:ArnEquals", "aws:SourceArn", [f"{TOPICS}a", f"{TOPICS}NAME"]))], True),
    ([allow([SEND], {"AWS": "*"}, **when("ArnLike", "aws:SourceArn", "arn:aws:sns:*:*:ours-*"))], True),
    ([allow("SQS:SendMessage", **when("StringEquals", "aws:SourceAccount", ACCOUNT))], True),
    ([allow("sqs:*", **when("StringEquals", "AWS:SourceOwner", ACCOUNT))], True),
    ([allow(SEND, SNS), deny(SEND, **when("Bool", "aws:SecureTransport", "false"))], True),
    ([allow(SEND, SNS), deny(SEND, **when("Bool", "aws:PrincipalIsAWSService", "false"))], True),
    ([allow(SEND, SNS), deny(SEND, Resource=f"{QUEUES}NAME~other")], True),
    ([allow(SEND, SNS), deny(SEND, Resource=f"{QUEUES}NAME~acme")], False),
    ([allow(SEND), deny(SEND, SNS)], False),
    ([allow(SEND, SNS, **when("ArnEquals", "aws:SourceArn", f"{TOPICS}other"))], False),
    ([allow(SEND, SNS, **when("StringEquals", "aws:SourceAccount", PARTNER_ACCOUNT))], False),
    ([allow(SEND, {"Service": "s3.amazonaws.com"})], False),
    ([allow(SEND, {"AWS": f"arn:aws:iam::{ACCOUNT}:user/test"})], False),
    ([allow("sqs:ReceiveMessage", SNS)], False),
]


@pytest.mark.parametrize(("statements", "delivers"), DELIVERIES)
def test_the_queues_policy_decides_each_delivery(keyed, sqs, topic, jobs, name, statements, delivers):
    dead = Queue.create(sqs, f"{name}-dead")
    admit(dead, topic)
    topic.subscribe_raw(jobs, RedrivePolicy=dead_letters_to(dead))
    if statements:
        jobs.set(Policy=policy(*statements).replace("NAME", name))
    topic.publish(MessageGroupId="acme")
    assert bodies(take((jobs if delivers else dead).channel("acme"))) == ["hello"]
    if delivers:
        assert f"policy of queue {name}:" not in keyed.output


def test_a_policy_for_topics_lets_no_caller_in(keyed, topic, jobs):
    jobs.set(Policy=policy(allow(SEND, SNS), allow(SEND, **when("ArnEquals", "aws:SourceArn", topic.arn))))
    with refused("AccessDenied", status=403):
        Queue(sqs_as(keyed, "partner"), jobs.url).send()


def test_the_dead_letter_queue_needs_the_policy_too(keyed, topic, jobs):
    subscription = topic.subscribe_raw(f"{QUEUES}absent", RedrivePolicy=dead_letters_to(jobs))
    topic.publish("refused twice")
    wait_for_backlog(Admin(keyed), subscription)
    wait_for(lambda: losses(Admin(keyed), subscription))
    admit(jobs, topic)
    topic.publish("end")
    assert take_until_end(jobs) == []


def test_the_allowed_endpoints_are_not_told_to_a_stranger(clients, topic):
    with refused("AuthorizationError", "not authorized to perform Subscribe", 403):
        Topic(clients["viewer"], topic.arn).subscribe("http://127.0.0.2/hook")
    with refused("AuthorizationError", "--allow-endpoint", 403):
        topic.subscribe("http://127.0.0.2/hook")


def test_the_links_need_no_key_whatever_the_policy(keyed, topic):
    with Listener() as listener:
        topic.subscribe(listener.url)
        confirmation = listener.next().envelope
        topic.set(Policy=policy(allow("sns:Publish"), {"Effect": "Deny", "Principal": "*", "NotAction": "sns:Publish"}))
        assert [follow(confirmation[link], keyed)[0] for link in ["SigningCertURL", "SubscribeURL"]] == [200, 200]
        topic.publish()
        assert follow(listener.next().envelope["UnsubscribeURL"], keyed)[0] == 200
        assert listener.next().envelope["Type"] == "UnsubscribeConfirmation"
        assert topic.attributes()["SubscriptionsDeleted"] == "1"


def test_a_password_is_never_shown_or_stored_in_the_clear(keyed, topic):
    with Listener() as listener:
        url = listener.url.replace("//", "//user:hunter2-hunter2@")
        subscription = subscribe_listener(topic, listener, url)
    with refused(INVALID) as mistaken:
        topic.sns.subscribe(TopicArn=topic.arn, Protocol="https", Endpoint=url)
    shown = [subscription.attributes(), topic.subscriptions(), mistaken.value, Admin(keyed).get("/audit"), keyed.output]
    assert "user:****@" in shown[0]["Endpoint"]
    assert "hunter2" not in str(shown)
    assert not any(b"hunter2" in file.read_bytes() for file in keyed.data.glob("catalog/*"))


def test_only_its_owner_or_a_manager_gives_a_subscription_a_new_password(clients, topic):
    with Listener() as listener:
        subscribe_listener(topic, listener, listener.url.replace("//", "//user:first@"))
        listener.answer = lambda call: (
            200 if "Authorization" in call.headers else Answer(401, {"WWW-Authenticate": "Basic"})
        )
        for key, given, sent in [("subscriber", "stolen", "first"), ("test", "****", "first"), ("test", "new", "new")]:
            Topic(clients[key], topic.arn).subscribe(listener.url.replace("//", f"//user:{given}@"))
            topic.publish()
            credentials = listener.take(2)[1].headers["Authorization"].removeprefix("Basic ")
            assert base64.b64decode(credentials).decode() == f"user:{sent}"
        topic.delete()


def test_a_topic_of_large_messages_has_no_http_endpoint(topic):
    with Listener() as listener:
        topic.set(MaximumMessageSize=262_145)
        with refused(INVALID, "none over HTTP"):
            topic.subscribe(listener.url)
        topic.set(MaximumMessageSize="")
        subscribe_listener(topic, listener)
        with refused(INVALID, "none over HTTP"):
            topic.set(MaximumMessageSize=262_145)

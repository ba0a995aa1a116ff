"""A statement that does not do what it seems to is enforced, refused or warned of."""

import json

import pytest
from botocore import UNSIGNED
from botocore.exceptions import ClientError
from harness.admin import Admin
from harness.guarded import KEYS, PARTNER_ACCOUNT, GuardedServer
from harness.oci_sdk import Oci
from harness.oci_sdk import refused as oci_refused
from harness.queues import Queue, refused
from harness.sdk import sqs_as

ARN = "arn:aws:sqs:us-east-1:000000000000:"
USER = "arn:aws:iam::000000000000:user/"
GRANTED = {"test", "sender"}
SIGNED = GRANTED | {"stranger", "partner"}
EVERYONE = SIGNED | {"anyone"}


def statement(effect, **members):
    """A member's Not form replaces it, None removes it, and NAME stands for the queue's."""
    usual = {"Effect": effect, "Principal": "*", "Action": "sqs:SendMessage"}
    kept = {name: value for name, value in usual.items() if f"Not{name}" not in members}
    return {name: value for name, value in (kept | members).items() if value is not None}


def allow(**members):
    return statement("Allow", **members)


def deny(**members):
    return statement("Deny", **members)


def when(operator, key, value):
    return {"Condition": {operator: {f"aws:{key}": value}}}


def policy(name, *statements):
    return json.dumps({"Statement": statements}).replace("NAME", name)


def who_may(server, queue, act=Queue.send):
    def allowed(key):
        client = sqs_as(server, signature_version=UNSIGNED) if key == "anyone" else sqs_as(server, key)
        try:
            act(Queue(client, queue.url))
        except ClientError as error:
            assert error.response["ResponseMetadata"]["HTTPStatusCode"] == 403
            return False
        return True

    return set(filter(allowed, EVERYONE))


def warnings_of(server, name):
    """What the admin API says of the queue, which the log must have said too."""
    warnings = Admin(server).get(f"/queues/{name}").get("policyWarnings", [])
    assert (f"policy of queue {name}: {'; '.join(warnings)}" in server.output) == bool(warnings)
    return "; ".join(warnings)


CLEAR = [
    (deny(Resource="NAME"), set()),
    (deny(Resource="ours-*"), set()),
    (deny(Resource="arn:aws:sqs:eu-west-1:000000000000:NAME"), set()),
    (deny(Resource="arn:aws-cn:sqs:us-east-1:000000000000:NAME"), set()),
    (deny(Resource="arn:aws:sqs:us-east-1:123456789012:NAME"), set()),
    (deny(Principal=None), set()),
    (deny(Action="SendMessage"), set()),
    (deny(Principal={"AWS": "sender"}), EVERYONE - {"sender"}),
    (deny(Principal={"AWS": "user/*"}), {"anyone"}),
    (deny(Principal={"AWS": USER + "*"}), {"partner", "anyone"}),
    (deny(Principal={"AWS": USER + "s*"}), {"test", "partner", "anyone"}),
    (deny(Principal={"AWS": f"arn:aws-cn:iam::{PARTNER_ACCOUNT}:root"}), EVERYONE - {"partner"}),
]


@pytest.mark.parametrize(("denial", "senders"), CLEAR)
def test_a_deny_whose_meaning_is_clear_is_enforced(guarded, jobs, name, denial, senders):
    jobs.set(Policy=policy(name, allow(), denial))
    assert who_may(guarded, jobs) == senders
    assert "statement 2" in warnings_of(guarded, name)


def test_such_a_deny_holds_through_oci(guarded, jobs, name):
    jobs.set(Policy=policy(name, deny(Principal={"AWS": "test"}, Resource="NAME")))
    with oci_refused(404, "NotAuthorizedOrNotFound", "whose policy denies it"):
        Oci(guarded).find_queue(name).put("x")


def test_a_deny_of_a_batch_stops_only_batches(guarded, jobs, name):
    jobs.set(Policy=policy(name, deny(Action="sqs:SendMessageBatch")))
    assert who_may(guarded, jobs, lambda queue: queue.send_batch([{"MessageBody": "x"}])) == set()
    assert who_may(guarded, jobs) == GRANTED


@pytest.mark.parametrize(
    ("flawed", "senders"),
    [
        (allow(Resource="NAME"), GRANTED),
        (allow(Resource="arn:aws:sqs:eu-west-1:000000000000:NAME"), GRANTED),
        (allow(Resource=ARN + "NAME~acme"), GRANTED),
        (allow(Principal=None), GRANTED),
        (allow(Principal={"AWS": "stranger"}), GRANTED),
        (allow(Principal={"AWS": USER + "*"}), GRANTED),
        (allow(Principal={"AWS": "000000000000"}), GRANTED),
        (allow(Principal={"Service": "s3.amazonaws.com"}), GRANTED),
        (allow(Action="SendMessage"), GRANTED),
        (allow(Action="sqs:SendMesage"), GRANTED),
        (allow(Action="sqs:DeleteQueue"), GRANTED),
        (allow(**when("ArnLike", "PrincipalArn", "arn:aws:iam::*")), GRANTED),
        (allow(**when("ArnEquals", "PrincipalArn", "arn:*:user/stranger")), GRANTED),
        (allow(**when("ArnEquals", "SourceArn", "arn:aws:s3:::bucket")), GRANTED),
        (allow(NotPrincipal={"AWS": "stranger"}), EVERYONE - {"stranger"}),
        (allow(NotAction="SendMessage"), GRANTED),
        (allow(NotResource="NAME"), GRANTED),
        (deny(NotPrincipal={"AWS": "sender"}), set()),
        (deny(NotAction="SendMessage"), set()),
        (deny(**when("ArnNotLike", "PrincipalArn", "arn:*")), set()),
    ],
)
def test_no_guess_lets_a_call_through(guarded, make_queue, name, flawed, senders):
    jobs = make_queue(Policy=policy(name, flawed))
    assert who_may(guarded, jobs) == senders
    assert "statement 1" in warnings_of(guarded, name)


UNENFORCEABLE = [
    (deny(Resource=ARN + "other~acme"), "leaves out this queue"),
    (deny(Resource=ARN + "NAME~"), "names no channel"),
    (deny(Resource=ARN + "NAME~*/eu"), "not a final *"),
    (deny(Resource=ARN + "other"), "leaves out this queue"),
    (deny(Resource="https://127.0.0.1/000000000000/NAME"), "leaves out this queue"),
    (deny(Resource=[]), "leaves out this queue"),
    (deny(NotResource="*"), "leaves out this queue"),
    (deny(Action="sqs:SendMesage"), "sqs:SendMesage is no action"),
    (deny(Action=["sqs:PurgeQueue", "sqs:Recieve*"]), "sqs:Recieve* is no action"),
    (deny(Action="sqs:ListQueues"), "leaves no action"),
    (deny(Action=[]), "leaves no action"),
    (deny(NotAction="sqs:*"), "leaves no action"),
    (deny(Principal={"AWS": "arn:aws:iam::000000000000:role/sender"}), "role/sender names nobody"),
    (deny(Principal={"CanonicalUser": "sender"}), "CanonicalUser names nobody"),
    (deny(Principal={"AWS": []}), "Principal is empty"),
    (deny(NotPrincipal="*"), "leaves nobody"),
    (deny(**when("StringEquals", "username", [])), "has no value"),
    (deny(**when("StringEquals", "PrincipalArn", USER + "*")), "takes no wildcards"),
    (deny(**when("StringEquals", "PrincipalArn", "sender")), "is no ARN"),
    (deny(**when("ArnEquals", "PrincipalArn", USER.replace("user", "role") + "sender")), "ends in :user/"),
    (deny(**when("StringEquals", "username", "user/sender")), "key id has a /"),
    (deny(**when("StringEquals", "SourceIp", "127.0.0.0/8")), "only IpAddress"),
    (deny(**when("StringEquals", "SecureTransport", "True")), "true or false"),
    (deny(**when("IpAddress", "username", "127.0.0.1")), "does not suit"),
    (deny(**when("NumericLessThan", "EpochTime", "nan")), "not finite"),
    (deny(**when("ArnLike", "PrincipalArn", "arn:*:user/sender")), "crosses a colon"),
    (allow(NotAction="sqs:RecieveMessage"), "is no action"),
    (allow(NotResource=ARN + "NAME~acme"), "names a channel"),
    (allow(NotPrincipal={"AWS": "arn:aws:iam::000000000000:role/stranger"}), "names nobody"),
    (allow(**when("StringNotEquals", "SourceIp", "127.0.0.0/8")), "only IpAddress"),
    (allow(Condition={"IpAddress": {}}), "always holds"),
]


@pytest.mark.parametrize(("flawed", "cause"), UNENFORCEABLE)
def test_a_new_statement_that_would_fail_open_is_refused(make_queue, name, flawed, cause):
    with refused("InvalidAttributeValue", cause):
        make_queue(Policy=policy(name, flawed))
    jobs = make_queue()
    with refused("InvalidAttributeValue", "statement 2: "):
        jobs.set(Policy=policy(name, allow(), flawed))
    assert jobs.attributes("Policy") == {}


def test_no_part_of_a_new_policy_is_dropped_in_silence(jobs):
    with refused("InvalidAttributeValue", "two members of the same name"):
        jobs.set(Policy=f'{{"Statement": {json.dumps(deny())}, "Statement": {json.dumps(allow())}}}')
    with refused("InvalidAttributeValue", "Condition is outside every statement"):
        jobs.set(Policy=json.dumps({"Statement": allow(), **when("Bool", "SecureTransport", "true")}))


@pytest.mark.parametrize(
    "sound",
    [
        deny(Principal={"AWS": [USER + "sender", PARTNER_ACCOUNT]}, Resource=[ARN + "NAME", ARN + "NAME~*", ARN + "x"]),
        deny(Resource=[ARN + "NAME~acme", ARN + "NAME~eu/*"]),
        deny(Action=["sqs:SendMessage", "sqs:SendMessageBatch", "sqs:ListQueues"]),
        deny(Action="sqs:*", **when("Bool", "SecureTransport", False)),
        deny(**when("ArnLike", "PrincipalArn", "arn:aws:iam::*:user/s*")),
        allow(NotResource=ARN + "other", **when("NotIpAddress", "SourceIp", "10.0.0.0/8")),
    ],
)
def test_a_sound_policy_draws_no_warning(guarded, jobs, name, sound):
    jobs.set(Policy=policy(name, sound))
    assert warnings_of(guarded, name) == ""


def test_a_principal_is_warned_of_while_it_names_no_key(own_guarded, own_jobs):
    own_jobs.set(Policy=policy("", deny(Principal={"AWS": USER + "late"})))
    assert "user/late names none of the server's keys" in warnings_of(own_guarded, "ours-jobs")
    own_guarded.write_keys(KEYS | {"late": {}})
    assert "policy" not in own_guarded.reload()
    assert "policyWarnings" not in Admin(own_guarded).get("/queues/ours-jobs")


def test_a_declared_or_stored_policy_loads_with_a_warning(tmp_path):
    flawed = [*UNENFORCEABLE, *((denial, "is taken") for denial, _ in CLEAR)]
    policies = {f"ours-{at}": (policy(f"ours-{at}", each), cause) for at, (each, cause) in enumerate(flawed)}
    server = GuardedServer(tmp_path)
    with open(tmp_path / "sluice.toml", "a") as config:
        for name, (text, _) in policies.items():
            config.write(f"[[queues]]\nname = '{name}'\npolicy = '{text}'\n")
    for _ in ("declared", "only stored"):
        with server:
            for name, (_, cause) in policies.items():
                assert cause in warnings_of(server, name)
            assert all("policyWarnings" in queue for queue in Admin(server).get("/queues")["queues"])
        server.write_keys(KEYS)

    with server:
        # What kept a key out by crossing a colon still does.
        [crossing] = [name for name, (_, cause) in policies.items() if cause == "crosses a colon"]
        assert who_may(server, Queue(None, crossing)) == {"test"}

        # A program may go on setting what is there, and adding to it.
        text = policies["ours-0"][0]
        jobs = Queue.create(sqs_as(server), "ours-0", Policy=text)
        jobs.set(Policy=text)
        jobs.set(Policy=policy("ours-0", UNENFORCEABLE[0][0], deny(Principal={"AWS": USER + "sender"})))
        jobs.sqs.add_permission(QueueUrl=jobs.url, Label="a", AWSAccountIds=[PARTNER_ACCOUNT], Actions=["*"])
        assert who_may(server, jobs) == {"test", "partner"}


@pytest.mark.parametrize("key", ["PrincipalAccount", "userid"])
def test_an_unsigned_caller_is_anonymous(guarded, jobs, key):
    for statements, senders in [
        ([allow(), deny(**when("StringEquals", key, "anonymous"))], SIGNED),
        ([allow(), deny(**when("StringLike", key, "anon*"))], SIGNED),
        ([allow(**when("StringNotEquals", key, "anonymous"))], SIGNED),
        ([allow(**when("StringEquals", key, "anonymous"))], GRANTED | {"anyone"}),
        # Asking for the key to be there still keeps the unsigned out.
        ([allow(**when("Null", key, "false"))], SIGNED),
        ([allow(**when("StringLike", key, "*"))], SIGNED),
        ([allow(), deny(**when("Null", key, "true"))], SIGNED),
    ]:
        jobs.set(Policy=policy("", *statements))
        assert who_may(guarded, jobs) == senders, statements


def test_tags_are_never_open_to_unsigned_callers(guarded, jobs):
    jobs.set(Policy=policy("", allow(Action="*")))
    assert who_may(guarded, jobs, lambda queue: queue.sqs.list_queue_tags(QueueUrl=queue.url)) == SIGNED
    assert who_may(guarded, jobs, Queue.attributes) == EVERYONE

"""What an HTTP endpoint is sent: headers, bodies, credentials and TLS."""

import base64
import hashlib
import json
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from harness.backlogs import wait_for_backlog, wait_for_failure
from harness.guarded import write_certificate
from harness.listener import Answer, Listener, retrying, subscribe_listener
from harness.queues import refused
from harness.signatures import check_signature
from harness.topics import INVALID

TEXT = '<é "😀">\r\n/'
ATTRIBUTES = {"kind": {"DataType": "String", "StringValue": "gift"}}
USER, PASSWORD, USERINFO = "a user", "p@ss:word", "a%20user:p%40ss:word@"


@pytest.fixture
def secure(trusted):
    with Listener(certificate_in=trusted) as running:
        yield running


def sns_headers(call):
    return {name.removeprefix("x-amz-sns-"): value for name, value in call.headers.items() if name.startswith("x-amz")}


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_notification_is_the_signed_envelope(calling, hooks, listener, version):
    hooks.set(SignatureVersion=version)
    subscription = subscribe_listener(hooks, listener, f"{listener.url}/a%20b?c=%26&d")
    sent = hooks.publish(TEXT, Subject="news", MessageAttributes=ATTRIBUTES, MessageGroupId="a-tenant")["MessageId"]

    call = listener.next()
    assert call.path == "/hook/a%20b?c=%26&d"
    expected = {"message-type": "Notification", "message-id": sent, "topic-arn": hooks.arn}
    assert sns_headers(call) == expected | {"subscription-arn": subscription.arn}
    assert call.headers["Content-Type"] == "text/plain; charset=UTF-8"
    assert call.headers["User-Agent"] == "Amazon Simple Notification Service Agent"
    envelope = call.envelope
    assert (envelope["MessageId"], envelope["Subject"], envelope["Message"]) == (sent, "news", TEXT)
    assert envelope["MessageAttributes"] == {"kind": {"Type": "String", "Value": "gift"}}
    assert envelope["SignatureVersion"] == version
    check_signature(envelope, calling)
    assert "a-tenant" not in f"{call.headers}{call.body}"


def test_a_raw_delivery_is_the_bare_message_without_attributes(hooks, listener):
    subscribe_listener(hooks, listener, RawMessageDelivery=True)
    many = {f"kind{number}": ATTRIBUTES["kind"] for number in range(11)}
    sent = hooks.publish(TEXT, MessageAttributes=many)["MessageId"]
    call = listener.next()
    assert call.body == TEXT.encode()
    assert sns_headers(call).items() >= {"rawdelivery": "true", "message-id": sent}.items()
    assert "gift" not in str(call.headers)


def test_the_largest_message_arrives_whole(hooks, listener):
    subscribe_listener(hooks, listener)
    hooks.publish('"' * 262_144)
    call = listener.next()
    assert (call.message == '"' * 262_144, call.headers["Expect"]) == (True, None)


def test_each_protocol_gets_its_own_text_under_its_own_signature(calling, secure, hooks, listener):
    for each in (listener, secure):
        subscribe_listener(hooks, each)
    hooks.publish(json.dumps({"default": "for others", "https": "for TLS"}), MessageStructure="json")
    envelopes = [each.next().envelope for each in (listener, secure)]
    assert [envelope["Message"] for envelope in envelopes] == ["for others", "for TLS"]
    for envelope in envelopes:
        check_signature(envelope, calling)


@pytest.mark.parametrize(("content_type", "raw"), [("application/json", False), ("text/csv", True)])
def test_the_delivery_policy_sets_the_content_type(hooks, listener, content_type, raw):
    policy = {"requestPolicy": {"headerContentType": content_type}}
    subscribe_listener(hooks, listener, RawMessageDelivery=raw, DeliveryPolicy=policy)
    hooks.publish()
    assert listener.next().headers.get_content_type() == content_type


def test_only_a_raw_subscription_may_have_the_other_content_types(hooks, listener):
    policy = {"requestPolicy": {"headerContentType": "text/csv"}}
    with refused(INVALID, "DeliveryPolicy"):
        hooks.subscribe(listener.url, DeliveryPolicy=policy)
    subscription = subscribe_listener(hooks, listener, RawMessageDelivery=True, DeliveryPolicy=policy)
    with refused(INVALID):
        subscription.set(RawMessageDelivery=False)


def basic_is_right(_call, proof):
    return base64.b64decode(proof).decode() == f"{USER}:{PASSWORD}"


def digest_is_right(call, proof):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    given = parse_keqv_list(parse_http_list(proof))
    secret, request = md5(USER, "hooks", PASSWORD), md5("POST", call.path)
    return given["response"] == md5(secret, "once", given["nc"], given["cnonce"], "auth", request)


@pytest.mark.parametrize(
    ("challenge", "is_right"),
    [('Basic realm="hooks"', basic_is_right), ('Digest realm="hooks", nonce="once", qop="auth"', digest_is_right)],
    ids=["basic", "digest"],
)
def test_credentials_are_sent_after_a_401_and_never_shown(calling_admin, secure, hooks, challenge, is_right):
    subscription = subscribe_listener(hooks, secure, secure.url.replace("://", f"://{USERINFO}"))
    secure.answer = lambda call: 200 if call.headers["Authorization"] else Answer(401, {"WWW-Authenticate": challenge})
    hooks.publish(TEXT)
    wait_for_backlog(calling_admin, subscription)
    unproven, proven = secure.calls
    assert (unproven.headers["Authorization"], proven.message) == (None, TEXT)
    scheme, proof = proven.headers["Authorization"].split(" ", 1)
    assert (scheme, is_right(proven, proof)) == (challenge.split()[0], True)

    shown = secure.url.replace("://", "://a%20user:****@")
    assert [subscription.attributes()["Endpoint"], hooks.subscriptions()[0]["Endpoint"]] == [shown, shown]


def test_credentials_cannot_hold_a_line_break(secure, hooks):
    for userinfo in ["a%0D%0AX-Added%3A%20b:password@", "user:pass%00word@"]:
        with refused(INVALID, "ndpoint"):
            hooks.subscribe(secure.url.replace("://", f"://{userinfo}"))


def test_a_certificate_that_is_not_trusted_gets_no_request(calling_admin, hooks, tmp_path):
    write_certificate(tmp_path)
    with Listener(certificate_in=tmp_path) as untrusted:
        failure = wait_for_failure(calling_admin, hooks.subscribe(untrusted.url, DeliveryPolicy=retrying(0)))
    assert (failure["cause"], "certificate" in failure["detail"], untrusted.calls) == ("endpoint-unreachable", True, [])


def test_a_trusted_certificate_for_another_name_gets_no_request(calling_admin, secure, hooks):
    subscription = hooks.subscribe(secure.url.replace("127.0.0.1", "localhost"), DeliveryPolicy=retrying(0))
    assert ("subject name" in wait_for_failure(calling_admin, subscription)["detail"], secure.calls) == (True, [])

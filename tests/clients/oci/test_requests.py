"""What every call shares, and input that no SDK would send."""

import contextlib
import http.client
import re

import oci
import pytest
from harness.oci_sdk import entry


@pytest.mark.parametrize(
    ("body", "code", "mentioning"),
    [
        (b"{", "CannotParseRequest", "JSON"),
        (b'{"messages":[{"content":"\xff"}]}', "CannotParseRequest", "UTF-8"),
        (b'{"messages":[{"content":"\\ud800"}]}', "CannotParseRequest", "UTF-8"),
        pytest.param(b"[" * 1000, "CannotParseRequest", "too deep", id="nested"),
        (b"[]", "InvalidParameter", "JSON object"),
        (b"", "MissingParameter", "messages"),
        ({"messages": {}}, "InvalidParameter", "messages must be an array"),
        ({"messages": [7]}, "InvalidParameter", "messages[0] must be a JSON object"),
        ({"messages": [{"content": None}]}, "MissingParameter", "messages[0].content"),
        ({"messages": [{"content": 7}]}, "InvalidParameter", "messages[0].content must be a string"),
        ({"messages": [{"content": "", "metadata": {"customProperties": {"n": 7}}}]}, "InvalidParameter", "ties.n"),
        ({"messages": [{"content": "", "metadata": {"customProperties": {"": ""}}}]}, "InvalidParameter", "empty key"),
    ],
)
def test_a_malformed_put_is_refused_with_its_cause(sdk, queue, body, code, mentioning):
    status, answer = sdk.raw("POST", f"queues/{queue.id}/messages", body)
    assert (status, answer["code"]) == (400, code)
    assert mentioning in answer["message"]
    assert queue.counts() == (0, 0)


def test_unknown_fields_nulls_and_a_byte_order_mark_are_ignored(sdk, queue):
    body = b'\xef\xbb\xbf{"new":1,\r\n"messages":[{"content":"job","metadata":{"channelId":null}}]}\r\n'
    assert sdk.raw("POST", f"queues/{queue.id}/messages", body)[0] == 200
    assert queue.contents() == ["job"]


@pytest.mark.parametrize("seconds", [1.5, "5", True, -1, 2**64 - 1, 1e300])
def test_a_number_must_be_whole_and_in_range(sdk, queue, seconds):
    status, answer = sdk.raw("PUT", f"queues/{queue.id}/messages/receipt", {"visibilityInSeconds": seconds})
    assert (status, answer["message"]) == (400, "visibilityInSeconds must be a whole number from 0 to 43200.")


@pytest.mark.parametrize(
    "call",
    [
        "queues/{}/messages?limit=0",
        "queues/{}/messages?limit=33",
        "queues/{}/messages?timeoutInSeconds=31",
        "queues/{}/messages?timeoutInSeconds=soon",
        "queues/{}/messages?visibilityInSeconds=43201",
        "queues/{}/messages?channelFilter=" + "x" * 257,
        "queues/{}/stats?channelId=%ff",
        "queues/{}/channels?limit=1001",
        "queues/{}/channels?page=!",
        "queues?sortBy=size",
        "queues?lifecycleState=ASLEEP",
    ],
    ids=lambda call: call[:50],
)
def test_a_bad_query_parameter_is_named(sdk, queue, call):
    status, answer = sdk.raw("GET", call.format(queue.id))
    assert (status, answer["code"]) == (400, "InvalidParameter")
    assert answer["message"].startswith(re.search(r"\?(\w+)=", call)[1])


@pytest.mark.parametrize("channel", ["100%", "%4", "a=b:c/d?{e}"])
def test_a_query_value_may_come_unencoded(sdk, queue, channel):
    queue.put(entry("job", channel))
    assert sdk.raw("GET", f"queues/{queue.id}/channels?channelFilter={channel}") == (200, {"items": [channel]})


def test_unknown_things_are_not_found_and_wrong_verbs_not_allowed(sdk, queue):
    for path in (
        "nothing",
        "queues/%ff",
        f"queues/{queue.id[:-1]}z/stats",
        f"queues/{queue.id}/stats/more",
        f"queues/{queue.id}/stats?consumerGroupId=unknown",
        f"workRequests/{queue.id}",
    ):
        status, answer = sdk.raw("GET", path)
        assert (status, answer["code"]) == (404, "NotAuthorizedOrNotFound"), path
    status, answer = sdk.raw("POST", f"queues/{queue.id}/stats")
    assert (status, answer["code"]) == (405, "MethodNotAllowed")


def test_every_response_has_a_request_id_that_starts_with_the_clients(sdk, queue):
    answered = sdk.admin.get_queue(queue.id, opc_request_id="mine").request_id
    with pytest.raises(oci.exceptions.ServiceError) as refusal:
        sdk.admin.get_queue("unknown", opc_request_id="mine")
    assert answered != refusal.value.request_id
    for request_id in (answered, refusal.value.request_id):
        assert re.fullmatch(r"mine/[0-9A-F]{32}/[0-9A-F]{32}", request_id)


def test_times_are_in_milliseconds_of_utc_and_ids_are_numbers(sdk, queue):
    status, put = sdk.raw("POST", f"queues/{queue.id}/messages", {"messages": [{"content": "job"}]})
    [message] = sdk.raw("GET", f"queues/{queue.id}/messages")[1]["messages"]
    assert (status, type(message["id"]), message["id"]) == (200, int, put["messages"][0]["id"])
    created = sdk.raw("GET", f"queues/{queue.id}")[1]["timeCreated"]
    for time in (created, message["createdAt"], message["visibleAfter"], message["expireAfter"]):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", time)


def test_an_empty_channel_id_or_filter_is_none(sdk, queue):
    message = {"content": "job", "metadata": {"channelId": "", "customProperties": {"k": "v"}}}
    sdk.raw("POST", f"queues/{queue.id}/messages", {"messages": [message]})
    [got] = sdk.raw("GET", f"queues/{queue.id}/messages?channelFilter=&timeoutInSeconds=0")[1]["messages"]
    assert (got["metadata"], queue.channels()) == ({"customProperties": {"k": "v"}}, [])


def test_a_body_past_the_servers_limit_is_refused_in_plain_text(server, queue):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", f"/20210201/queues/{queue.id}/messages", headers={"Content-Length": 2**23 + 1})
        response = connection.getresponse()
        assert (response.status, response.read().strip()) == (413, b"The request's body exceeds 8388608 bytes.")


def test_no_other_origin_is_allowed(server, queue):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("OPTIONS", f"/20210201/queues/{queue.id}/messages", headers={"Origin": "http://a.test"})
        response = connection.getresponse()
        assert (response.status, response.getheader("access-control-allow-origin")) == (403, None)

"""Updates, moves and purges, and the etags, retry tokens and work requests that go with them."""

import contextlib
import http.client
import json

import oci
import pytest
from harness.node import run_node_tests
from harness.oci_sdk import Oci, entry, refused
from harness.server import Server
from oci.queue import QueueAdminClientCompositeOperations, models


def test_the_node_sdk(server):
    run_node_tests("oci_admin.test.js", server)


def test_an_update_changes_only_the_fields_that_it_has(sdk):
    queue = sdk.create_queue(
        timeout_in_seconds=7, freeform_tags={"a": "1"}, defined_tags={"n": {"k": True}}, custom_encryption_key_id="key"
    )
    before = queue.model()
    changes = {
        "display_name": "renamed",
        "visibility_in_seconds": 900,
        "dead_letter_queue_delivery_count": 3,
        "channel_consumption_limit": 50,
        "freeform_tags": {"b": "2"},
    }
    queue.change(**changes, custom_encryption_key_id="")
    after = queue.model()
    assert after.time_updated >= before.time_updated
    removed = {"custom_encryption_key_id": None, "lifecycle_details": None, "time_updated": after.time_updated}
    for field, value in (changes | removed).items():
        setattr(before, field, value)
    assert after == before
    queue.put("job")
    [message] = queue.get()
    assert (message.visible_after - message.created_at).total_seconds() >= 900


@pytest.mark.parametrize(
    "fault", [{"timeoutInSeconds": 31}, {"retentionInSeconds": 60}, {"definedTags": {"n": 1}}, {"freeformTags": []}]
)
def test_a_bad_update_changes_nothing(sdk, queue, fault):
    before = queue.model()
    status, answer = sdk.raw("PUT", f"queues/{queue.id}", {"displayName": "renamed", **fault})
    assert (status, answer["code"]) == (400, "InvalidParameter")
    assert answer["message"].startswith(*fault)
    assert queue.model() == before


def test_large_messages_can_be_switched_on_and_off(queue):
    queue.change(capabilities=[models.LargeMessagesCapabilityDetails()])
    queue.put("x" * 300_000)
    queue.change(capabilities=[])
    with refused(400, "InvalidParameter", "262144"):
        queue.put("x" * 300_000)
    assert queue.contents() == ["x" * 300_000]


def test_the_sdks_waiters_follow_every_other_kind_of_work(sdk, name):
    queue = sdk.create_grouped_queue()
    waiting = QueueAdminClientCompositeOperations(sdk.admin)

    def done(method, *arguments):
        work = getattr(waiting, f"{method}_and_wait_for_state")(*arguments, ["SUCCEEDED"]).data
        [resource] = work.resources
        assert work.compartment_id == name
        assert sdk.raw("GET", resource.entity_uri[1:])[1]["id"] == resource.identifier
        return work.operation_type, resource.entity_type, resource.action_type, resource.identifier

    on_queue = ("queue", "UPDATED", queue.id)
    move = models.ChangeQueueCompartmentDetails(compartment_id=name)
    assert done("change_queue_compartment", queue.id, move) == ("MOVE_QUEUE", *on_queue)
    assert done("update_queue", queue.id, models.UpdateQueueDetails()) == ("UPDATE_QUEUE", *on_queue)
    assert done("purge_queue", queue.id, models.PurgeQueueDetails(purge_type="BOTH")) == ("PURGE_QUEUE", *on_queue)
    assert [summary.id for summary in sdk.admin.list_queues(compartment_id=name).data.items] == [queue.id]

    *created, group = done(
        "create_consumer_group", models.CreateConsumerGroupDetails(queue_id=queue.id, display_name="g")
    )
    assert created == ["CREATE_CONSUMER_GROUP", "consumerGroup", "CREATED"]
    updated = done("update_consumer_group", group, models.UpdateConsumerGroupDetails(is_enabled=False))
    assert updated == ("UPDATE_CONSUMER_GROUP", "consumerGroup", "UPDATED", group)
    inactive = oci.wait_until(sdk.admin, sdk.admin.get_consumer_group(group), "lifecycle_state", "INACTIVE")
    assert inactive.data.id == group
    assert done("delete_consumer_group", group) == ("DELETE_CONSUMER_GROUP", "consumerGroup", "DELETED", group)

    listed = oci.pagination.list_call_get_all_results(sdk.admin.list_work_requests, compartment_id=name, limit=4).data
    verbs = [work.operation_type.split("_")[0] for work in listed]
    assert verbs == ["DELETE", "UPDATE", "CREATE", "PURGE", "UPDATE", "MOVE"]
    assert sdk.admin.get_work_request(listed[0].id).headers["retry-after"] == "1"


CONDITIONAL = {
    "update_queue": [models.UpdateQueueDetails(display_name="renamed")],
    "purge_queue": [models.PurgeQueueDetails(purge_type="NORMAL")],
    "change_queue_compartment": [models.ChangeQueueCompartmentDetails(compartment_id="elsewhere")],
    "delete_queue": [],
    "update_consumer_group": [models.UpdateConsumerGroupDetails(display_name="renamed")],
    "delete_consumer_group": [],
}


@pytest.mark.parametrize("method", CONDITIONAL)
def test_if_match_needs_the_current_etag_which_traffic_leaves_alone(sdk, method):
    queue = sdk.create_grouped_queue()
    group = queue.add_group()
    if method.endswith("group"):
        target, read, change = group.group_id, sdk.admin.get_consumer_group, group.change_group
    else:
        target, read, change = queue.id, sdk.admin.get_queue, queue.change
    stale = read(target).headers["etag"]
    change(freeform_tags={"k": "v"})
    current = read(target)
    queue.put("job")

    with refused(412, "NoEtagMatch"):
        getattr(sdk.admin, method)(target, *CONDITIONAL[method], if_match=stale)
    assert (read(target).data, queue.counts()) == (current.data, (1, 0))
    etag = current.headers["etag"]
    spelled = f'"{etag}"' if method.startswith("update") else etag
    assert getattr(sdk.admin, method)(target, *CONDITIONAL[method], if_match=spelled).status == 202


def test_a_retry_token_creates_once_even_across_a_crash(own_server):
    sdk = Oci(own_server)
    parent = sdk.create_grouped_queue()
    new_queue = models.CreateQueueDetails(display_name="once", compartment_id="c")
    new_group = models.CreateConsumerGroupDetails(display_name="once", queue_id=parent.id)
    kinds = [
        (sdk.admin.create_queue, new_queue, sdk.admin.list_queues, sdk.admin.delete_queue),
        (sdk.admin.create_consumer_group, new_group, sdk.admin.list_consumer_groups, sdk.admin.delete_consumer_group),
    ]
    first = [create(details, opc_retry_token="t").headers["opc-work-request-id"] for create, details, *_ in kinds]

    own_server.crash_and_restart()
    for work, (create, details, find, delete) in zip(first, kinds, strict=True):
        assert create(details, opc_retry_token="t").headers["opc-work-request-id"] == work
        [created] = find(display_name="once").data.items
        assert sdk.admin.get_work_request(work).data.resources[0].identifier == created.id
        assert delete(created.id).headers["opc-work-request-id"] not in first
        with refused(409, "InvalidatedRetryToken"):
            create(details, opc_retry_token="t")


def test_the_oldest_of_10001_work_requests_is_forgotten_with_what_it_kept(tmp_path):
    with Server(tmp_path, memory=True) as server:
        sdk = Oci(server)
        details = models.CreateQueueDetails(display_name="kept", compartment_id="c")
        oldest = sdk.admin.create_queue(details, opc_retry_token="t").headers["opc-work-request-id"]
        kept, dropped = sdk.find_queue("kept"), sdk.create_queue()
        sdk.admin.delete_queue(dropped.id)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            for _ in range(9_997):
                connection.request(
                    "POST", f"/20210201/queues/{kept.id}/actions/purge", json.dumps({"purgeType": "DLQ"})
                )
                assert connection.getresponse().read() == b""
        assert sdk.admin.get_work_request(oldest).data.status == "SUCCEEDED"

        kept.change()
        with refused(404, "NotAuthorizedOrNotFound"):
            sdk.admin.get_work_request(oldest)
        assert sdk.admin.create_queue(details, opc_retry_token="t").headers["opc-work-request-id"] != oldest
        assert dropped.model().lifecycle_state == "DELETED"
        kept.change()
        with refused(404, "NotAuthorizedOrNotFound"):
            dropped.model()


@pytest.mark.parametrize("channels", [None, []])
def test_a_purge_takes_every_channel_and_what_is_in_flight(queue, channels):
    queue.put("nameless", entry("held", "a"), entry("waiting", "b"))
    [held] = queue.get(channel_filter="a")
    queue.purge(channel_ids=channels)
    assert (queue.counts(), queue.channels(), queue.model().lifecycle_state) == ((0, 0), [], "ACTIVE")
    with refused(400, "InvalidParameter", "no longer in the queue"):
        queue.update(held.receipt, 0)
    assert queue.delete(held.receipt).status == 204
    queue.put("later")
    assert queue.contents(limit=20) == ["later"]


def test_a_purge_of_channels_takes_exactly_those(queue):
    queue.put("nameless", *[entry("job", channel) for channel in ("a", "ab", "b", "c")])
    queue.purge(channel_ids=["a", "b*", "c", "unknown"])
    assert (queue.channels(), queue.counts()) == (["ab", "b"], (3, 0))


@pytest.mark.parametrize(
    ("details", "code", "field"),
    [
        ({}, "MissingParameter", "purgeType"),
        ({"purgeType": "ALL"}, "InvalidParameter", "purgeType"),
        ({"purgeType": "BOTH", "channelIds": [""]}, "InvalidParameter", "channelIds"),
        ({"purgeType": "BOTH", "channelIds": ["a"] * 1001}, "InvalidParameter", "at most 1000"),
        ({"purgeType": "BOTH", "consumerGroupId": "unknown"}, "NotAuthorizedOrNotFound", "consumer group"),
    ],
)
def test_a_bad_purge_takes_nothing(sdk, queue, details, code, field):
    queue.put(entry("job", "a"))
    _, answer = sdk.raw("POST", f"queues/{queue.id}/actions/purge", details)
    assert (answer["code"], queue.counts()) == (code, (1, 0))
    assert field in answer["message"]

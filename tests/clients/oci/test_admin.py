import re

import oci
import pytest
from harness.oci_sdk import COMPARTMENT, Oci, OciQueue, entry, refused
from harness.server import Server
from oci.queue import QueueAdminClientCompositeOperations, models

SETTINGS = {
    "retention_in_seconds": 10,
    "visibility_in_seconds": 43200,
    "timeout_in_seconds": 0,
    "dead_letter_queue_delivery_count": 20,
    "channel_consumption_limit": 1,
}


def test_a_new_queue_has_oracles_defaults(server, sdk, name):
    model = sdk.create_queue(display_name=name).model()
    assert re.fullmatch(r"ocid1\.queue\.oc1\.us-east-1\.[a-z2-7]{60}", model.id)
    assert (model.display_name, model.compartment_id, model.lifecycle_state) == (name, COMPARTMENT, "ACTIVE")
    assert model.messages_endpoint == server.url
    assert [getattr(model, setting) for setting in SETTINGS] == [86400, 30, 30, 0, 100]
    assert model.freeform_tags == model.defined_tags == model.system_tags == {}


def test_a_queue_reads_back_as_created(sdk):
    details = {
        **SETTINGS,
        "display_name": "é" * 255,
        "freeform_tags": {"team": "pay ments"},
        "defined_tags": {"finance": {"cost": 7}},
        "custom_encryption_key_id": "ocid1.key.oc1..test",
    }
    model = sdk.create_queue(**details).model()
    assert {field: getattr(model, field) for field in details} == details
    assert "not encrypted" in model.lifecycle_details


@pytest.mark.parametrize(
    ("details", "field"),
    [
        ({"display_name": ""}, "displayName"),
        ({"display_name": "x" * 256}, "displayName"),
        ({"retention_in_seconds": 9}, "retentionInSeconds"),
        ({"retention_in_seconds": 604801}, "retentionInSeconds"),
        ({"visibility_in_seconds": 0}, "visibilityInSeconds"),
        ({"timeout_in_seconds": 31}, "timeoutInSeconds"),
        ({"dead_letter_queue_delivery_count": 21}, "deadLetterQueueDeliveryCount"),
        ({"channel_consumption_limit": 0}, "channelConsumptionLimit"),
        ({"freeform_tags": {"key": "x" * 32768}}, "freeformTags"),
        ({"capabilities": [models.CapabilityDetails(type="UNHEARD_OF")]}, "capabilities[0].type"),
    ],
)
def test_a_bad_setting_is_named_and_creates_nothing(sdk, name, details, field):
    with refused(400, "InvalidParameter", field):
        sdk.create_queue(compartment_id=name, **details)
    assert sdk.admin.list_queues(compartment_id=name).data.items == []
    assert sdk.admin.list_work_requests(compartment_id=name).data.items == []


def test_the_sdks_waiters_see_a_queue_created_and_deleted(sdk, name):
    waiting = QueueAdminClientCompositeOperations(sdk.admin)
    details = models.CreateQueueDetails(display_name=name, compartment_id=name)
    created = waiting.create_queue_and_wait_for_state(details, ["SUCCEEDED"]).data
    queue = OciQueue(sdk, created.resources[0].identifier)
    deleted = waiting.delete_queue_and_wait_for_state(queue.id, ["SUCCEEDED"]).data

    for work, operation, action in ((created, "CREATE_QUEUE", "CREATED"), (deleted, "DELETE_QUEUE", "DELETED")):
        assert (work.operation_type, work.percent_complete, work.compartment_id) == (operation, 100, name)
        assert [(r.entity_type, r.action_type, r.identifier) for r in work.resources] == [("queue", action, queue.id)]
        assert work.time_finished >= work.time_accepted
        assert sdk.admin.list_work_request_errors(work.id).data.items == []
        assert operation in sdk.admin.list_work_request_logs(work.id).data.items[0].message
        assert [found.id for found in sdk.admin.list_work_requests(work_request_id=work.id).data.items] == [work.id]
    listed = oci.pagination.list_call_get_all_results(sdk.admin.list_work_requests, compartment_id=name, limit=1).data
    assert sorted(work.id for work in listed) == sorted([created.id, deleted.id])


def test_a_deleted_queue_can_be_read_but_not_used(sdk, queue):
    sdk.admin.delete_queue(queue.id)
    assert queue.model().lifecycle_state == "DELETED"
    assert [summary.lifecycle_state for summary in sdk.admin.list_queues(id=queue.id).data.items] == ["DELETED"]
    assert sdk.admin.list_queues(id=queue.id, lifecycle_state="ACTIVE").data.items == []
    with refused(404, "NotAuthorizedOrNotFound"):
        queue.put("job")
    with refused(409, "Conflict"):
        sdk.admin.delete_queue(queue.id)


def test_queues_are_listed_sorted_filtered_and_paged(server, sdk, name):
    # The clocks of a cluster's nodes differ a little, so one node makes them all.
    maker = Oci(getattr(server, "nodes", [server])[0])
    b, a, c, a_again = (maker.create_queue(display_name=label, compartment_id=name).id for label in "baca")

    def listed(**query):
        pages = oci.pagination.list_call_get_all_results(sdk.admin.list_queues, compartment_id=name, limit=3, **query)
        return [summary.id for summary in pages.data]

    assert listed() == [a_again, c, a, b]
    assert listed(sort_order="ASC") == [b, a, c, a_again]
    assert listed(sort_by="displayName") == [a, a_again, b, c]
    assert listed(sort_by="displayName", sort_order="DESC") == [c, b, a_again, a]
    assert listed(display_name="a") == [a_again, a]
    assert listed(id="ocid1.queue.oc1..unknown") == []


def test_everything_acknowledged_survives_a_crash(own_server):
    sdk = Oci(own_server)
    kept, dropped = sdk.create_queue(), sdk.create_queue()
    work = sdk.admin.delete_queue(dropped.id).headers["opc-work-request-id"]
    kept.put(entry("held", "c"), entry("waiting", "c", {"k": "v"}))
    [held] = kept.get(visibility_in_seconds=600)
    model = kept.model()

    own_server.crash_and_restart()
    assert kept.model() == model
    assert dropped.model().lifecycle_state == "DELETED"
    assert sdk.admin.get_work_request(work).data.status == "SUCCEEDED"
    kept.delete(held.receipt)
    assert kept.counts() == (1, 0)
    assert kept.get()[0].metadata == entry("", "c", {"k": "v"}).metadata


def test_one_servers_ids_mean_nothing_to_another(sdk, queue, tmp_path):
    with Server(tmp_path, "--public-url", "https://queues.example.test", "--region", "eu-test-1", memory=True) as other:
        first_there = Oci(other).create_queue().model()
    assert first_there.messages_endpoint == "https://queues.example.test"
    assert first_there.id.startswith("ocid1.queue.oc1.eu-test-1.")
    with refused(404, "NotAuthorizedOrNotFound"):
        sdk.admin.get_queue(first_there.id)

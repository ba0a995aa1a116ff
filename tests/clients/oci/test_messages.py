import re
from datetime import UTC, datetime, timedelta

import pytest
from harness.node import run_node_tests
from harness.oci_sdk import entry, refused
from oci.queue import models

KIB = 1024


def test_the_node_sdk(server):
    run_node_tests("oci.test.js", server)


def test_a_message_comes_back_as_it_was_put(sdk):
    queue = sdk.create_queue(retention_in_seconds=600, visibility_in_seconds=100)
    content = 'é😀 "quoted" \\ \r\n\t\x00\x1f'
    properties = {"z": "last", "a key": "ü", "empty": ""}
    [sent] = queue.put(entry(content, "tenant/é 1", properties))
    [message] = queue.get()
    assert (message.id, message.content, message.delivery_count) == (sent.id, content, 1)
    assert (message.metadata.channel_id, message.metadata.custom_properties) == ("tenant/é 1", properties)
    assert re.fullmatch(r"[\w-]+", message.receipt, re.ASCII)
    assert message.expire_after == sent.expire_after == message.created_at + timedelta(seconds=600)
    assert 100 <= (message.visible_after - message.created_at).total_seconds() < 160
    assert abs(datetime.now(UTC) - message.created_at) < timedelta(minutes=1)


def test_content_may_be_empty_and_metadata_is_optional(queue):
    queue.put("", entry("no channel", properties={"k": "v"}))
    bare, with_properties = queue.get(limit=2)
    assert (bare.content, bare.metadata) == ("", None)
    assert (with_properties.metadata.channel_id, with_properties.metadata.custom_properties) == (None, {"k": "v"})


def test_ids_rise_and_a_get_returns_the_oldest_twenty_at_most(queue):
    ids = [sent.id for start in (0, 20) for sent in queue.put(*map(str, range(start, start + 20)))]
    assert ids == sorted(set(ids)) and ids[-1] < 2**53
    assert queue.contents() == ["0"]
    assert queue.contents(limit=32) == [str(number) for number in range(1, 21)]


def test_a_get_stops_filling_at_two_mebibytes(queue):
    for _ in range(5):
        queue.put("x" * 250 * KIB, "x" * 250 * KIB)
    assert [len(queue.get(limit=20)) for _ in range(2)] == [8, 2]


def test_a_deleted_message_is_gone_and_a_second_delete_is_harmless(queue):
    queue.put("job")
    [message] = queue.get()
    assert queue.counts() == (0, 1)
    assert [queue.delete(message.receipt).status for _ in range(2)] == [204, 204]
    assert queue.counts() == (0, 0)
    with refused(400, "InvalidParameter", "no longer in the queue"):
        queue.update(message.receipt, 5)


def test_visibility_zero_is_a_peek_that_counts_as_a_delivery(queue):
    queue.put("job")
    peeks = [queue.get(visibility_in_seconds=0)[0] for _ in range(2)]
    assert [peek.delivery_count for peek in peeks] == [1, 2]
    assert peeks[0].visible_after >= peeks[0].created_at
    assert queue.counts() == (1, 0)


def test_a_receipt_works_until_the_message_is_delivered_again(queue):
    queue.put("job")
    [first] = queue.get()
    assert queue.update(first.receipt, 0).visible_after >= first.created_at
    assert queue.update(first.receipt, 500).visible_after > first.visible_after
    assert queue.get() == []
    queue.update(first.receipt, 0)
    [second] = queue.get()
    assert second.delivery_count == 2
    with refused(400, "InvalidParameter", "delivered again"):
        queue.delete(first.receipt)
    with refused(400, "InvalidParameter", "delivered again"):
        queue.update(first.receipt, 0)
    assert queue.counts() == (0, 1)


def test_an_update_cannot_outlast_retention(sdk):
    queue = sdk.create_queue(retention_in_seconds=600)
    queue.put("job")
    [message] = queue.get()
    updated = queue.update(message.receipt, 43200)
    assert (updated.id, updated.visible_after) == (message.id, message.expire_after)


def test_a_receipt_is_good_only_on_its_own_queue(sdk, queue):
    other = sdk.create_queue()
    other.put("job")
    for receipt in (other.get()[0].receipt, "a+b c="):
        with refused(400, "InvalidParameter", "receipt"):
            queue.delete(receipt)
    assert other.counts() == (0, 1)


def test_each_entry_of_a_batch_succeeds_or_fails_alone(queue):
    queue.put("a", "b")
    a, b = queue.get(limit=2)
    changes = [(a.receipt, 43201), ("junk", 0), (b.receipt, 0)]
    entries = [models.UpdateMessagesDetailsEntry(receipt=r, visibility_in_seconds=s) for r, s in changes]
    updated = queue.client.update_messages(queue.id, models.UpdateMessagesDetails(entries=entries)).data
    assert (updated.client_failures, updated.server_failures) == (2, 0)
    assert [(result.error_code, result.id) for result in updated.entries] == [(400, None), (400, None), (None, b.id)]
    assert "entries[0].visibilityInSeconds" in updated.entries[0].error_message
    assert queue.counts() == (1, 1)

    entries = [models.DeleteMessagesDetailsEntry(receipt=receipt) for receipt in (a.receipt, "junk", b.receipt)]
    deleted = queue.client.delete_messages(queue.id, models.DeleteMessagesDetails(entries=entries)).data
    assert (deleted.client_failures, [result.error_code for result in deleted.entries]) == (1, [None, 400, None])
    assert queue.counts() == (0, 0)


def test_a_batch_of_nothing_but_malformed_entries_still_answers_for_each(sdk, queue):
    for action in ("deleteMessages", "updateMessages"):
        status, answer = sdk.raw("POST", f"queues/{queue.id}/messages/actions/{action}", {"entries": [{}, {}]})
        assert (status, answer["clientFailures"]) == (200, 2)


@pytest.mark.parametrize("count", [0, 21])
def test_a_batch_has_one_to_twenty_entries(queue, count):
    with refused(400, "InvalidParameter", "messages"):
        queue.put(*["job"] * count)
    entries = [models.DeleteMessagesDetailsEntry(receipt="r")] * count
    with refused(400, "InvalidParameter", "entries"):
        queue.client.delete_messages(queue.id, models.DeleteMessagesDetails(entries=entries))


def test_sizes_are_counted_in_decoded_bytes_and_a_refused_put_stores_nothing(queue):
    largest = "\x01" * 256 * KIB  # Six times that in JSON.
    with refused(400, "InvalidParameter", "messages[1].content"):
        queue.put("fine", "é" * (128 * KIB) + "x")
    with refused(400, "InvalidParameter", "524288"):
        queue.put(largest, entry(largest, "c"))
    assert queue.counts() == (0, 0)
    queue.put(largest, largest)
    assert queue.contents(limit=2) == [largest, largest]


def test_large_messages_raise_the_limit_to_a_mebibyte(sdk):
    queue = sdk.create_queue(capabilities=[models.LargeMessagesCapabilityDetails()])
    queue.put("x" * KIB * KIB)
    with refused(400, "InvalidParameter", "1048576"):
        queue.put("x" * (KIB * KIB + 1))
    assert [capability.type for capability in queue.model().capabilities] == ["LARGE_MESSAGES"]
    assert sdk.admin.list_queues(id=queue.id).data.items[0].capabilities == ["LARGE_MESSAGES"]


def test_a_released_message_keeps_its_place(queue):
    queue.put(*[entry(content, "acme") for content in "abc"])
    _, second = queue.get(limit=2)
    queue.update(second.receipt, 0)
    assert queue.contents(limit=20) == ["b", "c"]


def test_an_altered_receipt_is_refused(queue):
    queue.put("job")
    receipt = queue.get()[0].receipt
    for at in (0, len(receipt) // 2, len(receipt) - 2):
        with refused(400, "InvalidParameter", "receipt"):
            queue.delete(receipt[:at] + ("B" if receipt[at] == "A" else "A") + receipt[at + 1 :])
    assert queue.counts() == (0, 1)

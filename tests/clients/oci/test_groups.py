import re

import oci
import pytest
from harness.oci_sdk import Oci, entry, eventually, refused
from oci.queue import models


@pytest.fixture
def topic(sdk):
    """A queue with consumer groups, seen as its primary group."""
    return sdk.create_grouped_queue(visibility_in_seconds=600)


def capability(**primary):
    return [models.ConsumerGroupsCapabilityDetails(**primary)]


def test_the_primary_group_has_the_queues_id_and_its_backlog(sdk, queue):
    queue.put("earlier")
    assert sdk.admin.list_consumer_groups(queue_id=queue.id).data.items == []
    with refused(400, "InvalidParameter", "CONSUMER_GROUPS"):
        queue.add_group()

    queue.change(capabilities=capability())
    primary = queue.group_model()
    assert (primary.id, primary.queue_id, primary.filter) == (queue.id, queue.id, "")
    assert (primary.display_name, primary.lifecycle_state) == ("Primary Consumer Group", "ACTIVE")
    assert queue.add_group().get() == []
    assert queue.contents(consumer_group_id=primary.id) == ["earlier"]
    assert sdk.admin.list_queues(id=queue.id).data.items[0].capabilities == ["CONSUMER_GROUPS"]


def test_the_capability_sets_up_the_primary_group_and_reads_back_bare(sdk):
    queue = sdk.create_queue(
        capabilities=capability(
            is_primary_consumer_group_enabled=False,
            primary_consumer_group_display_name="main",
            primary_consumer_group_filter="",
            primary_consumer_group_dead_letter_queue_delivery_count=4,
        )
    )
    primary = queue.group_model()
    assert (primary.display_name, primary.dead_letter_queue_delivery_count) == ("main", 4)
    assert primary.lifecycle_state == "INACTIVE"
    assert queue.model().capabilities == capability()


def test_the_primary_group_and_the_capability_stay(sdk, topic):
    with refused(400, "InvalidParameter", "not deleted"):
        sdk.admin.delete_consumer_group(topic.id)
    with refused(400, "InvalidParameter", "cannot be removed"):
        topic.change(capabilities=[])
    with refused(400, "InvalidParameter", "filter must be empty"):
        topic.change_group(filter=":a")
    with refused(400, "InvalidParameter", "primaryConsumerGroupFilter"):
        topic.change(capabilities=capability(primary_consumer_group_filter=":a"))


def test_a_group_reads_back_as_created_and_updated(topic):
    details = {
        "display_name": "billing",
        "filter": ':kind = "order"',
        "dead_letter_queue_delivery_count": 2,
        "freeform_tags": {"a": "1"},
        "defined_tags": {"n": {"k": "v"}},
    }
    group = topic.add_group(**details)
    model = group.group_model()
    assert re.fullmatch(r"ocid1\.consumergroup\.oc1\.us-east-1\.[a-z2-7]{60}", model.id)
    assert {field: getattr(model, field) for field in details} == details

    group.change_group(display_name="BILLING", filter="", dead_letter_queue_delivery_count=-1, freeform_tags={})
    model = group.group_model()
    assert [getattr(model, field) for field in details] == ["BILLING", "", None, {}, details["defined_tags"]]


def test_each_group_has_its_own_copy_lease_count_and_channels(topic):
    first, second = topic.add_group(), topic.add_group()
    [sent] = topic.put(entry("job", "acme", {"k": "v"}))
    first.get(visibility_in_seconds=0)
    copies = [group.get(channel_filter="acme")[0] for group in (topic, first, second)]
    assert [(copy.id, copy.content, copy.delivery_count) for copy in copies] == [(sent.id, "job", n) for n in (1, 2, 1)]
    with refused(400, "InvalidParameter", "receipt"):
        second.delete(copies[1].receipt)

    entries = [models.DeleteMessagesDetailsEntry(receipt=copies[1].receipt)]
    topic.client.delete_messages(topic.id, models.DeleteMessagesDetails(entries=entries), **first.scope)
    entries = [models.UpdateMessagesDetailsEntry(receipt=copies[2].receipt, visibility_in_seconds=0)]
    topic.client.update_messages(topic.id, models.UpdateMessagesDetails(entries=entries), **second.scope)
    assert [group.counts() for group in (topic, first, second)] == [(0, 1), (0, 0), (1, 0)]
    assert (first.channels(), second.channels()) == ([], ["acme"])
    assert second.stats().consumer_group_id == second.group_id


def test_a_filter_runs_once_at_the_put(topic):
    group = topic.add_group(filter=":old")
    both = entry("old", properties={"old": ""}), entry("new", properties={"new": ""})
    topic.put(*both)
    group.change_group(filter=":new")
    topic.put(*both)
    assert (group.contents(limit=20), topic.counts()) == (["old", "new"], (4, 0))


def test_a_disabled_group_keeps_its_backlog_and_a_message_with_no_taker_is_dropped(topic):
    group = topic.add_group()
    [before] = topic.put("before")
    for each in (topic, group):
        each.change_group(is_enabled=False)
    [lost] = topic.put("lost")
    group.change_group(is_enabled=True)
    [after] = topic.put("after")
    assert before.id < lost.id < after.id
    assert (topic.contents(limit=20), group.contents(limit=20)) == (["before"], ["before", "after"])


def test_a_group_follows_the_queues_settings_unless_it_has_its_own_delivery_count(topic):
    following, patient, endless = (topic.add_group(dead_letter_queue_delivery_count=n) for n in (None, 2, 0))
    topic.change(dead_letter_queue_delivery_count=1)
    topic.put("poison")
    for group, deliveries in ((following, 1), (patient, 2), (endless, 3)):
        assert sum(len(group.get(visibility_in_seconds=0)) for _ in range(3)) == deliveries
    eventually(lambda: [group.dead_count() for group in (topic, following, patient, endless)], [0, 1, 1, 0])
    assert (patient.dead_letters.contents(), topic.dead_letters.contents()) == (["poison"], [])
    following.purge("DLQ")
    assert (following.dead_count(), patient.dead_count()) == (0, 1)


def test_a_purge_takes_the_primary_group_one_group_or_all(topic):
    groups = topic, topic.add_group(), topic.add_group()
    for target, left in ((None, [0, 1, 1]), (groups[1].group_id, [1, 0, 2]), ("all", [0, 0, 0])):
        topic.put("job")
        topic.purge(consumer_group_id=target)
        assert [group.counts()[0] for group in groups] == left


def test_names_are_unique_in_a_queue_ignoring_case(sdk, topic):
    topic.add_group("billing")
    with refused(409, "Conflict", "billing"):
        topic.add_group("Billing")
    with refused(409, "Conflict", "billing"):
        topic.add_group("other").change_group(display_name="BILLING")
    assert sdk.create_grouped_queue().add_group("billing").group_model().display_name == "billing"


def test_groups_are_listed_sorted_filtered_and_paged(sdk, topic):
    b, a, c = (topic.add_group(label, is_enabled=label != "c").group_id for label in "bac")

    def listed(**query):
        call = sdk.admin.list_consumer_groups
        return [each.id for each in oci.pagination.list_call_get_all_results(call, limit=3, **query).data]

    assert listed(queue_id=topic.id) == [c, a, b, topic.id]
    assert listed(queue_id=topic.id, sort_by="displayName") == [topic.id, a, b, c]
    assert listed(queue_id=topic.id, lifecycle_state="INACTIVE") == [c]
    assert listed(queue_id=topic.id, display_name="a") == listed(id=a) == [a]
    assert listed(queue_id="unknown") == []


def test_a_summary_has_no_delivery_count(sdk, topic):
    group = topic.add_group(dead_letter_queue_delivery_count=2).group_id
    model = sdk.raw("GET", f"consumerGroups/{group}")[1]
    assert model.pop("deadLetterQueueDeliveryCount") == 2
    assert sdk.raw("GET", f"consumerGroups?id={group}")[1]["items"] == [model]


def test_each_group_has_the_queues_capacity_and_a_full_one_refuses_the_put_for_all(sdk, make_queue, name):
    make_queue(MaxQueueBytes=1000)
    topic = sdk.find_queue(name)
    topic.change(capabilities=capability())
    idle = topic.add_group()
    topic.put("x" * 1000)
    topic.purge()
    with refused(400, "LimitExceeded", "full"):
        topic.put("x")
    assert (topic.counts(), idle.counts()) == ((0, 0), (1, 0))


def test_a_group_is_reached_only_through_its_own_queue(sdk, topic):
    group = topic.add_group()
    with refused(404, "NotAuthorizedOrNotFound", "consumer group"):
        sdk.create_grouped_queue().get(**group.scope)
    with refused(404, "NotAuthorizedOrNotFound", "queue"):
        sdk.client.get_stats(group.group_id.replace("consumergroup", "queue"))


def test_a_deleted_group_can_be_read_but_not_used_and_frees_its_name(sdk, topic):
    group = topic.add_group("billing")
    topic.put("job")
    sdk.admin.delete_consumer_group(group.group_id)
    assert group.group_model().lifecycle_state == "DELETED"
    with refused(404, "NotAuthorizedOrNotFound"):
        group.get()
    with refused(409, "Conflict"):
        group.change_group(is_enabled=True)
    successor = topic.add_group("billing")
    assert (successor.get(), topic.contents()) == ([], ["job"])

    sdk.admin.delete_queue(topic.id)
    with refused(404, "NotAuthorizedOrNotFound"):
        successor.group_model()


@pytest.mark.one_process
def test_a_queue_has_at_most_32_groups_which_share_one_stored_body(own_server):
    topic = Oci(own_server).create_grouped_queue()
    groups = [topic, *(topic.add_group() for _ in range(31))]
    with refused(400, "LimitExceeded", "32"):
        topic.add_group()
    topic.put("a body like no other")
    files = [path for path in own_server.data.rglob("*") if path.is_file()]
    assert sum(path.read_bytes().count(b"a body like no other") for path in files) == 1
    assert [group.contents() for group in groups] == [["a body like no other"]] * 32


def test_groups_and_their_messages_survive_a_crash(own_server):
    sdk = Oci(own_server)
    topic = sdk.create_grouped_queue(visibility_in_seconds=600)
    orders = topic.add_group(filter=":order", dead_letter_queue_delivery_count=1)
    disabled, deleted = topic.add_group(is_enabled=False), topic.add_group()
    sdk.admin.delete_consumer_group(deleted.group_id)
    topic.put(*[entry(content, properties={"order": ""}) for content in ("dead", "held", "waiting")])
    orders.get(visibility_in_seconds=0)
    [held] = orders.get()
    topic.purge()
    groups = topic, orders, disabled, deleted
    before = [group.group_model() for group in groups]

    own_server.crash_and_restart()
    assert [group.group_model() for group in groups] == before
    topic.put("no order")
    orders.delete(held.receipt)
    assert [group.contents(limit=20) for group in groups[:3]] == [["no order"], ["waiting"], []]
    eventually(orders.dead_letters.contents, ["dead"])

"""What Sluice adds to queues also holds for what a topic delivers to them."""

import pytest
from harness.admin import Admin
from harness.backlogs import wait_for_failure
from harness.oci_sdk import Oci
from harness.oci_sdk import refused as oci_refused
from harness.queues import Queue, bodies, channel_of, outcomes, refused, wait_for
from harness.sdk import sqs_client
from harness.server import Server
from harness.stomp_clients import BareStomp, frame
from harness.topics import Topic, attribute, dead_letters_to, sns_client, take


@pytest.mark.parametrize(
    ("selector", "channels"),
    [
        ("", [None, "acme/1", "rival"]),
        ("~acme", ["acme", "acme", "acme"]),
        ("~acme/*", ["acme/", "acme/1", "acme/"]),
    ],
)
def test_the_group_becomes_the_channel_within_what_the_endpoint_names(topic, jobs, selector, channels):
    assert topic.subscribe_raw(jobs.arn + selector).attributes()["Endpoint"] == jobs.arn + selector
    for index, more in enumerate([{}, {"MessageGroupId": "acme/1"}, {"MessageGroupId": "rival"}]):
        topic.publish(str(index), **more)
    assert [channel_of(message) for message in sorted(take(jobs, 3), key=lambda m: m["Body"])] == channels


def test_a_fifo_topic_delivers_to_a_channel_of_either_kind_of_queue(fifo_topic, create, jobs):
    ordered = create(".fifo")
    fifo_topic.subscribe_raw(ordered.arn.replace(".fifo", "~acme.fifo"))
    fifo_topic.subscribe_raw(f"{jobs.arn}~acme")
    fifo_topic.publish(MessageGroupId="g")
    assert [channel_of(take(queue)[0]) for queue in (ordered, jobs)] == ["acme", "acme"]


def test_a_channel_keeps_its_order_and_its_partition(topic, make_queue):
    wide = make_queue(Partitions=8, ShortPollSample=8)
    topic.subscribe_raw(wide)
    for channel in "abcd":
        topic.publish_all(range(10), MessageGroupId=channel)
    for channel in "abcd":
        assert bodies(take(wide.channel(channel), 10)) == list("0123456789")


def test_a_delivery_reaches_each_consumer_group_that_it_matches(server, sqs, topic, name):
    grouped = Oci(server).create_grouped_queue(display_name=name)
    large = grouped.add_group(filter=":size > 5")
    primary = Queue(sqs, name)
    topic.subscribe_raw(primary)
    for size in "19":
        topic.publish(size, MessageAttributes={"size": attribute("Number", size)})
    assert bodies(take(primary, 2)) == ["1", "9"]
    assert large.contents() == ["9"]


def test_a_full_queue_gets_the_rest_in_order_and_delays_nobody(topic, create):
    small, roomy, dead = create("-small", MaxQueueBytes=1024), create("-roomy"), create("-dead")
    topic.subscribe_raw(small, RedrivePolicy=dead_letters_to(dead))
    topic.subscribe_raw(roomy)
    texts = [str(index) * 400 for index in range(6)]
    topic.publish_all(texts)
    assert bodies(take(roomy, 6)) == texts
    wait_for(lambda: small.counts() == (2, 0, 0))
    assert bodies(take(small, 6)) == texts
    assert dead.counts() == (0, 0, 0)


@pytest.mark.parametrize("limit", [{"MaxSendsPerSecond": 0.001}, {"MaxBytes": 1}])
def test_a_limited_channel_waits_in_order_and_delays_no_other(topic, jobs, limit):
    slow = jobs.channel("slow")
    slow.set(**limit)
    topic.subscribe_raw(jobs)
    topic.publish_all(range(5), MessageGroupId="slow")
    topic.publish_all("abc", MessageGroupId="quick")
    assert bodies(take(jobs.channel("quick"), 3)) == list("abc")
    wait_for(lambda: slow.counts() == (1, 0, 0))
    slow.set(**dict.fromkeys(limit, ""))
    assert bodies(take(slow, 5)) == list("01234")


def test_a_full_backlog_gives_up_its_oldest(server, topic, create):
    full, dead = create("-full", MaxQueueBytes=1024), create("-dead")
    full.send("x" * 1024)
    subscription = topic.subscribe_raw(full, MaxBacklogBytes=1024, RedrivePolicy=dead_letters_to(dead))
    texts = [str(index) * 400 for index in range(4)]
    topic.publish(texts[0])
    wait_for_failure(Admin(server), subscription)
    for text in texts[1:]:
        topic.publish(text)
    given_up = bodies(take(dead, 2))
    assert (given_up, bodies(take(full, 3))[1:]) == (texts[:2], texts[2:])


def test_a_rule_on_the_topic_throttles_its_publishers(server, topic):
    Admin(server).call("PATCH", f"/queues/{topic.name}/rules", {"MaxSendsPerSecond": "0.001"}, channel="slow")
    topic.publish(MessageGroupId="slow")
    with refused("Throttled", "MaxSendsPerSecond", 429):
        topic.publish(MessageGroupId="slow")
    reply = topic.publish_batch([{"Message": "x", "MessageGroupId": group} for group in ("slow", "quick")])
    assert outcomes(reply) == ["Throttled", "ok"]


def test_oci_and_stomp_cannot_reach_a_topic_or_a_subscription(tmp_path):
    with Server(tmp_path, "--stomp-listen", "127.0.0.1:0") as server:
        jobs = Queue.create(sqs_client(server.url), "jobs")
        Topic.create(sns_client(server.url), "events").subscribe(jobs)
        oci = Oci(server)
        [listed] = oci.admin.list_queues().data.items
        # An OCID ends with its queue's number, in letters. The topic's is the second, and the subscription's the third.
        assert listed.id.endswith("aab")
        for ocid in [listed.id[:-1] + letter for letter in "cd"]:
            for call in [oci.admin.get_queue, oci.admin.delete_queue, oci.client.get_messages, oci.client.get_stats]:
                with oci_refused(404, "NotAuthorizedOrNotFound"):
                    call(ocid)
            client = BareStomp(server)
            client.connect()
            client.write(frame("SEND", b"x", destination=ocid))
            assert "queue" in client.complaint()
            client.close()

import time

import pytest
from harness.queues import NO_SUCH_QUEUE, as_strings, refused

RANGES = {
    "VisibilityTimeout": (0, 43200),
    "DelaySeconds": (0, 900),
    "MaximumMessageSize": (1024, 1048576),
    "MessageRetentionPeriod": (60, 1209600),
    "ReceiveMessageWaitTimeSeconds": (0, 20),
    "MaxQueueBytes": (1, 2**50),
    "ChannelConsumptionLimit": (1, 100),
    "ShortPollSample": (1, 64),
    "MaxDelaySeconds": (1, 1209600),
    "KmsDataKeyReusePeriodSeconds": (60, 86400),
}
OUR_OWN = {"ShortPollSample": 2, "ChannelScheduling": "random", "MaxQueueBytes": 2**33, "ChannelConsumptionLimit": 10}


def test_a_new_queue_has_the_twelve_attributes_of_sqs(jobs, name):
    attributes = jobs.attributes()
    assert abs(int(attributes["CreatedTimestamp"]) - time.time()) < 60
    assert attributes == {
        "QueueArn": f"arn:aws:sqs:us-east-1:000000000000:{name}",
        "ApproximateNumberOfMessages": "0",
        "ApproximateNumberOfMessagesNotVisible": "0",
        "ApproximateNumberOfMessagesDelayed": "0",
        "CreatedTimestamp": attributes["CreatedTimestamp"],
        "LastModifiedTimestamp": attributes["CreatedTimestamp"],
        "VisibilityTimeout": "30",
        "DelaySeconds": "0",
        "MaximumMessageSize": "1048576",
        "MessageRetentionPeriod": "345600",
        "ReceiveMessageWaitTimeSeconds": "0",
        "SqsManagedSseEnabled": "true",
    }


def test_only_the_attributes_asked_for_come_back(sqs, jobs):
    assert jobs.attributes("DelaySeconds", "MaxQueueBytes") == {"DelaySeconds": "0"}
    assert "Attributes" not in sqs.get_queue_attributes(QueueUrl=jobs.url)
    with refused("InvalidAttributeName", "<queue>~<channel>"):
        jobs.set(MaxInFlight=1)
    with refused("InvalidAttributeName", "Unknown Attribute Colour."):
        jobs.attributes("All", "Colour")


@pytest.mark.parametrize("attribute", RANGES)
def test_a_number_may_be_at_either_end_of_its_range_and_no_further(make_queue, attribute):
    queue = make_queue(Partitions=64, MaxQueueBytes=10**6, MessageRetentionPeriod=1209600, KmsMasterKeyId="key")
    low, high = RANGES[attribute]
    for value in [low, high]:
        queue.set(**{attribute: value})
        assert queue.attributes(attribute) == {attribute: str(value)}
    for value in [low - 1, high + 1, "ten", "1.5", " 1", 2**64 + low]:
        with refused("InvalidAttributeValue", attribute):
            queue.set(**{attribute: value})


def test_setting_merges_and_moves_the_modified_time(make_queue):
    queue = make_queue(DelaySeconds=3)
    before = queue.attributes()
    time.sleep(1)
    queue.set(VisibilityTimeout=7, SqsManagedSseEnabled="False")
    after = queue.attributes()
    assert int(after.pop("LastModifiedTimestamp")) > int(before.pop("LastModifiedTimestamp"))
    assert after == before | {"VisibilityTimeout": "7", "SqsManagedSseEnabled": "false"}


@pytest.mark.parametrize(
    "bad, code",
    [
        ({"Colour": "red"}, "InvalidAttributeName"),
        ({"QueueArn": "arn"}, "InvalidAttributeName"),
        ({"FifoQueue": "false"}, "InvalidAttributeName"),
        ({"ContentBasedDeduplication": "false"}, "InvalidAttributeName"),
        ({"DeduplicationScope": "queue"}, "InvalidAttributeName"),
        ({"FifoThroughputLimit": "perQueue"}, "InvalidAttributeName"),
        ({"KmsMasterKeyId": "key", "SqsManagedSseEnabled": "true"}, "InvalidAttributeName"),
        ({"KmsMasterKeyId": "k" * 2049}, "InvalidAttributeValue"),
        ({"MaxDelaySeconds": 345601}, "InvalidAttributeValue"),
        ({"DelaySeconds": ""}, "InvalidAttributeValue"),
        ({"SqsManagedSseEnabled": "yes"}, "InvalidAttributeValue"),
        ({"ChannelScheduling": "fastest"}, "InvalidAttributeValue"),
        ({"Partitions": 0}, "InvalidAttributeValue"),
        ({"Partitions": 65}, "InvalidAttributeValue"),
        ({"ShortPollSample": 2}, "InvalidAttributeValue"),
        ({"ChannelConsumptionLimit": 50}, "InvalidAttributeValue"),
    ],
)
def test_one_bad_attribute_creates_and_changes_nothing(sqs, make_queue, name, bad, code):
    with refused(code):
        make_queue(VisibilityTimeout=1, **bad)
    with refused(NO_SUCH_QUEUE):
        sqs.get_queue_url(QueueName=name)

    queue = make_queue()
    before = queue.attributes()
    with refused(code):
        queue.set(VisibilityTimeout=1, **bad)
    assert queue.attributes() == before


def test_setting_nothing_is_refused(jobs):
    with refused("MissingParameter", "Attributes"):
        jobs.set()


def test_our_own_attributes_appear_only_while_they_are_set(make_queue):
    queue = make_queue(Partitions=4, **OUR_OWN)
    assert queue.attributes().items() >= as_strings(OUR_OWN).items()
    queue.set(ChannelScheduling="fair")
    assert queue.attributes()["ChannelScheduling"] == "fair"

    with refused("InvalidAttributeValue"):
        queue.set(MaxQueueBytes="")  # ChannelConsumptionLimit needs it.
    queue.set(**dict.fromkeys(OUR_OWN, ""))
    assert queue.attributes("Partitions", *OUR_OWN) == {"Partitions": "4"}


def test_partitions_are_fixed_at_creation(make_queue):
    queue = make_queue(Partitions=4)
    queue.set(Partitions=4)
    for other in [5, ""]:
        with refused("InvalidAttributeValue", "Partitions"):
            queue.set(Partitions=other)
    with refused("QueueAlreadyExists", "Partitions"):
        make_queue(Partitions=5)


def test_a_kms_key_and_managed_encryption_replace_each_other(make_queue):
    names = ["KmsMasterKeyId", "KmsDataKeyReusePeriodSeconds", "SqsManagedSseEnabled"]
    queue = make_queue(KmsMasterKeyId="alias/any")
    assert queue.attributes(*names) == dict(zip(names, ["alias/any", "300", "false"], strict=True))
    queue.set(KmsMasterKeyId="")
    assert queue.attributes(*names) == {"SqsManagedSseEnabled": "false"}
    queue.set(KmsMasterKeyId="other")
    queue.set(SqsManagedSseEnabled=True)
    assert queue.attributes(*names) == {"SqsManagedSseEnabled": "true"}


def test_max_delay_seconds_lets_delays_pass_fifteen_minutes(make_queue):
    queue = make_queue(DelaySeconds=3600, MaxDelaySeconds=86400)
    queue.send()
    queue.send(DelaySeconds=86400)
    assert queue.counts() == (0, 0, 2)
    with refused("InvalidParameterValue", "86400"):
        queue.send(DelaySeconds=86401)
    with refused("InvalidAttributeValue", "DelaySeconds"):
        queue.set(MaxDelaySeconds="")


def test_a_new_timeout_or_delay_leaves_earlier_messages_alone(make_queue):
    queue = make_queue(VisibilityTimeout=600, DelaySeconds=600)
    queue.send(DelaySeconds=0)
    queue.receive_one()
    queue.send()
    queue.set(VisibilityTimeout=0, DelaySeconds=0)
    assert queue.counts() == (0, 1, 1)

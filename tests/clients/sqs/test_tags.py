import pytest
from harness.queues import NO_SUCH_QUEUE, refused


def tags_of(queue):
    return queue.sqs.list_queue_tags(QueueUrl=queue.url).get("Tags")


def tag(queue, tags):
    queue.sqs.tag_queue(QueueUrl=queue.url, Tags=tags)


def test_tags_are_merged_overwritten_and_removed(sqs, jobs):
    assert tags_of(jobs) is None
    edges = {"é" * 128: "队" * 256, "a b_.:/=+-@": "", "Team": "x"}
    tag(jobs, edges | {"team": "old"})
    tag(jobs, {"team": "new"})
    assert tags_of(jobs) == edges | {"team": "new"}
    sqs.untag_queue(QueueUrl=jobs.url, TagKeys=[*edges, "absent"])
    assert tags_of(jobs) == {"team": "new"}


@pytest.mark.parametrize("bad", [{"": "v"}, {"k" * 129: ""}, {"k": "v" * 257}, {"aws:k": ""}, {"k!": ""}, {"k": "😀"}])
def test_a_bad_tag_changes_nothing(sqs, jobs, name, bad):
    with refused("InvalidParameterValue", "Tags"):
        tag(jobs, {"good": "v"} | bad)
    assert tags_of(jobs) is None
    with refused("InvalidParameterValue", "Tags"):
        sqs.create_queue(QueueName=f"{name}-new", tags=bad)


def test_a_queue_has_at_most_fifty_tags_after_the_merge(jobs):
    tag(jobs, {str(number): "" for number in range(50)})
    tag(jobs, {"0": "again"})
    with refused("InvalidParameterValue", "50"):
        tag(jobs, {"50": ""})


def test_an_empty_request_or_a_channels_url_is_refused(sqs, jobs):
    with refused("MissingParameter", "Tags"):
        tag(jobs, {})
    with refused("MissingParameter", "TagKeys"):
        sqs.untag_queue(QueueUrl=jobs.url, TagKeys=[])
    with refused("InvalidParameterValue", "channel"):
        tag(jobs.channel("acme"), {"k": "v"})


def test_tags_given_at_creation_must_agree_with_the_queues_and_go_with_it(sqs, make_queue, name):
    url = sqs.create_queue(QueueName=name, tags={"a": "1", "b": ""})["QueueUrl"]
    assert sqs.create_queue(QueueName=name, tags={"a": "1"})["QueueUrl"] == url
    assert tags_of(make_queue()) == {"a": "1", "b": ""}
    with refused("QueueAlreadyExists", "tags"):
        sqs.create_queue(QueueName=name, tags={"a": "2"})
    sqs.delete_queue(QueueUrl=url)
    with refused(NO_SUCH_QUEUE):
        sqs.list_queue_tags(QueueUrl=url)
    assert tags_of(make_queue()) is None

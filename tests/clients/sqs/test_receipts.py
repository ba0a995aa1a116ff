import time

import pytest
from harness.queues import Queue, refused


@pytest.fixture
def message(jobs):
    jobs.send()
    return jobs.receive_one(VisibilityTimeout=600)


def test_a_message_comes_back_with_a_new_handle_when_the_queues_timeout_ends(make_queue):
    queue = make_queue(VisibilityTimeout=1)
    queue.send()
    start = time.monotonic()
    first = queue.receive_one()
    second = queue.receive_one(WaitTimeSeconds=20)
    assert time.monotonic() - start > 0.99
    assert second["MessageId"] == first["MessageId"]
    assert second["ReceiptHandle"] != first["ReceiptHandle"] and len(second["ReceiptHandle"]) <= 1024


def test_a_receives_own_timeout_holds_for_that_delivery_only(make_queue):
    queue = make_queue(VisibilityTimeout=600)
    queue.send()
    queue.receive_one(VisibilityTimeout=0)
    assert queue.receive_one()["Attributes"]["ApproximateReceiveCount"] == "2"
    assert queue.receive() == []


def test_a_visibility_change_replaces_the_deadline_and_adds_no_receive(jobs, message):
    jobs.hide(message, 1)
    assert jobs.receive_one(WaitTimeSeconds=20)["Attributes"]["ApproximateReceiveCount"] == "2"


def test_a_handle_still_works_after_its_timeout(jobs, message):
    jobs.hide(message, 0)
    assert jobs.counts() == (1, 0, 0)
    jobs.hide(message, 600)
    assert jobs.counts() == (0, 1, 0)
    jobs.hide(message, 0)
    jobs.delete(message)
    assert jobs.counts() == (0, 0, 0)


def test_an_older_handle_still_works_after_another_receive(jobs, message):
    jobs.hide(message, 0)
    jobs.receive_one()
    jobs.hide(message, 0)
    jobs.receive_one()
    jobs.delete(message)
    assert jobs.counts() == (0, 0, 0)


def test_a_deleted_message_can_be_deleted_again_but_not_hidden(jobs, message):
    jobs.delete(message)
    jobs.delete(message)
    with refused("InvalidParameterValue", "Message does not exist or is not available for visibility timeout change"):
        jobs.hide(message, 5)


def test_a_lease_ends_within_twelve_hours_of_its_receive(jobs, message):
    jobs.hide(message, 43000)
    time.sleep(0.01)
    with refused("InvalidParameterValue", "beyond the limit"):
        jobs.hide(message, 43200)
    for seconds in [-1, 43201]:
        with refused("InvalidParameterValue", "VisibilityTimeout"):
            jobs.hide(message, seconds)


def test_only_this_queues_own_handles_are_accepted(sqs, jobs, name, message):
    other = Queue.create(sqs, f"{name}-other")
    other.send()
    handle = message["ReceiptHandle"]
    altered = handle[:5] + ("B" if handle[5] == "A" else "A") + handle[6:]
    for bad in ["nonsense", "é" * 2000, altered, handle[:-4], other.receive_one()["ReceiptHandle"]]:
        with refused("ReceiptHandleIsInvalid", status=404) as caught:
            jobs.delete({"ReceiptHandle": bad})
        assert caught.type is sqs.exceptions.ReceiptHandleIsInvalid
        with refused("ReceiptHandleIsInvalid", status=404):
            jobs.hide({"ReceiptHandle": bad}, 0)
    with refused("MissingParameter", "ReceiptHandle"):
        jobs.delete({"ReceiptHandle": ""})
    assert jobs.counts() == (0, 1, 0)

import json

import pytest
from harness.queues import bodies, redrive_policy, refused

ARN = "arn:aws:sqs:us-east-1:000000000000:"
TRACE = "Root=1-5759e988-bd862e3fe1be46a994272793"


@pytest.fixture
def dead(create):
    return create("-dead")


def test_a_redrive_policy_reads_back_compact_until_it_is_unset(jobs, dead):
    jobs.set(RedrivePolicy=f'{{ "maxReceiveCount": "1", "deadLetterTargetArn": "{dead.arn}" }}')
    assert jobs.attributes()["RedrivePolicy"] == f'{{"deadLetterTargetArn":"{dead.arn}","maxReceiveCount":1}}'
    jobs.set(RedrivePolicy="")
    assert "RedrivePolicy" not in jobs.attributes()
    jobs.send()
    assert [len(jobs.receive(VisibilityTimeout=0)) for _ in range(3)] == [1, 1, 1]


def test_a_bad_redrive_policy_is_refused(create, jobs, dead):
    for text in ["nonsense", "[]", "1"]:
        with refused("InvalidAttributeValue", "RedrivePolicy"):
            jobs.set(RedrivePolicy=text)
    good = {"deadLetterTargetArn": dead.arn, "maxReceiveCount": 1000}
    targets = [1, "nonsense", f"{ARN}absent", create(".fifo").arn, dead.arn.replace("east", "west")]
    for policy in [
        {"maxReceiveCount": 1},
        {"deadLetterTargetArn": dead.arn},
        good | {"extra": 1},
        *(good | {"maxReceiveCount": count} for count in [0, 1001, -1, 1.5, "ten", None]),
        *(good | {"deadLetterTargetArn": arn} for arn in [*targets, dead.arn.replace(":0", ":1")]),
    ]:
        with refused("InvalidParameterValue", "RedrivePolicy"):
            jobs.set(RedrivePolicy=json.dumps(policy))
        with refused("InvalidParameterValue", "RedrivePolicy"):
            create("-new", RedrivePolicy=json.dumps(policy))
    jobs.set(RedrivePolicy=json.dumps(good))


def test_a_dead_letter_queue_chooses_its_sources(create, jobs, dead):
    other = create("-other")
    for policy, allowed in [
        ({"redrivePermission": "denyAll"}, []),
        ({"sourceQueueArns": [jobs.arn], "redrivePermission": "byQueue"}, [jobs]),
        ({"redrivePermission": "allowAll"}, [jobs, other]),
    ]:
        dead.set(RedriveAllowPolicy=json.dumps(policy))
        assert dead.attributes()["RedriveAllowPolicy"] == json.dumps(policy)
        for source in [jobs, other]:
            if source in allowed:
                source.set(RedrivePolicy=redrive_policy(dead))
            else:
                with refused("InvalidParameterValue", "RedriveAllowPolicy"):
                    source.set(RedrivePolicy=redrive_policy(dead))
    dead.set(RedriveAllowPolicy="")
    assert "RedriveAllowPolicy" not in dead.attributes()


def test_a_bad_allow_policy_is_refused(dead):
    for text in ["nonsense", "{}", '{"redrivePermission":"some"}']:
        with refused("InvalidAttributeValue", "RedriveAllowPolicy"):
            dead.set(RedriveAllowPolicy=text)
    lists = [None, [], [f"{ARN}q"] * 11, ["nonsense"], [f"{ARN}q".replace("east", "west")]]
    for permission, sources in [("allowAll", [f"{ARN}q"]), *(("byQueue", sources) for sources in lists)]:
        with refused("InvalidParameterValue", "sourceQueueArns"):
            dead.set(RedriveAllowPolicy=json.dumps({"redrivePermission": permission, "sourceQueueArns": sources}))


@pytest.mark.parametrize("partitions", [1, 4])
def test_the_receive_after_the_last_one_moves_a_message_whole(create, dead, partitions):
    source = create("", RedrivePolicy=redrive_policy(dead, 2), VisibilityTimeout=0, Partitions=partitions)
    source = source.channel("acme")
    source.send(
        MessageAttributes={"k": {"DataType": "Binary", "BinaryValue": b"\0"}},
        MessageSystemAttributes={"AWSTraceHeader": {"DataType": "String", "StringValue": TRACE}},
    )
    source.receive_one()
    last = source.receive_one(MessageAttributeNames=["All"])
    assert (source.counts(), dead.counts()) == ((1, 0, 0), (0, 0, 0))
    source.send("next")
    assert source.receive_one()["Body"] == "next"

    letter = dead.receive_one(MessageAttributeNames=["All"], WaitTimeSeconds=20)
    changed = {"ApproximateReceiveCount": "3", "DeadLetterQueueSourceArn": source.arn}
    assert letter == last | {"ReceiptHandle": letter["ReceiptHandle"], "Attributes": last["Attributes"] | changed}


def test_a_fifo_dead_letter_frees_its_group_and_takes_its_id_for_deduplication(create):
    dead = create("-dead.fifo")
    source = create(".fifo", RedrivePolicy=redrive_policy(dead), VisibilityTimeout=0)
    source.send_all("ab", MessageGroupId="g")
    first = source.receive_one()
    assert bodies(source.receive()) == ["b"]
    assert source.receive() == []
    letters = dead.receive(WaitTimeSeconds=20)
    assert bodies(letters) == ["a", "b"]
    assert letters[0]["Attributes"]["MessageDeduplicationId"] == letters[0]["MessageId"] == first["MessageId"]
    assert letters[0]["Attributes"]["SentTimestamp"] == first["Attributes"]["SentTimestamp"]


def test_deliveries_go_on_if_the_target_is_gone_or_is_the_queue_itself(sqs, create, jobs, dead):
    orphan = create("-orphan", RedrivePolicy=redrive_policy(dead))
    sqs.delete_queue(QueueUrl=dead.url)
    orphan.set(DelaySeconds=0)
    jobs.set(RedrivePolicy=redrive_policy(jobs))
    for queue in [orphan, jobs]:
        queue.send()
        assert [len(queue.receive(VisibilityTimeout=0)) for _ in range(3)] == [1, 1, 1]


def test_the_present_sources_are_listed_in_pages(sqs, create, dead):
    assert not sqs.list_dead_letter_source_queues(QueueUrl=dead.url).get("queueUrls")
    a, b, c, d = (create(suffix, RedrivePolicy=redrive_policy(dead)) for suffix in "abcd")
    b.set(RedrivePolicy="")
    assert sqs.list_dead_letter_source_queues(QueueUrl=dead.url)["queueUrls"] == [a.url, c.url, d.url]
    pages = sqs.get_paginator("list_dead_letter_source_queues").paginate(QueueUrl=dead.url, MaxResults=2)
    assert [page["queueUrls"] for page in pages] == [[a.url, c.url], [d.url]]


def counts_until_it_moves(queue):
    counts = []
    while len(counts) < 5 and (messages := queue.receive(VisibilityTimeout=0)):
        counts.append(int(messages[0]["Attributes"]["ApproximateReceiveCount"]))
    return counts


@pytest.mark.parametrize("kind", ["", ".fifo"])
def test_each_queue_of_a_chain_delivers_its_own_number_of_times(create, kind):
    final = create(f"-final{kind}")
    retry = create(f"-retry{kind}", RedrivePolicy=redrive_policy(final, 3))
    main = create(f"-main{kind}", RedrivePolicy=redrive_policy(retry, 3))
    main.send(MessageGroupId="g")
    assert counts_until_it_moves(main) == [1, 2, 3]
    assert counts_until_it_moves(retry) == [4, 5, 6]
    assert final.receive_one()["Attributes"]["ApproximateReceiveCount"] == "7"


def test_mutual_dead_letter_queues_deliver_between_moves(jobs, dead):
    jobs.set(RedrivePolicy=redrive_policy(dead))
    dead.set(RedrivePolicy=redrive_policy(jobs))
    jobs.send()
    assert [counts_until_it_moves(queue) for queue in (jobs, dead, jobs, dead)] == [[1], [2], [3], [4]]

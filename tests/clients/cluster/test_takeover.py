"""Nodes that die, stall and leave. tests/faults has the faults that need root or take longer."""

import json
import signal

import pytest
from harness.admin import Admin, AdminError
from harness.cluster import Cluster
from harness.history import SHARDS, Load
from harness.polls import ParkedPoll
from harness.postgres import Postgres, run_sql
from harness.queues import Queue, bodies, redrive_policy, wait_for
from harness.sdk import sqs_client
from harness.server import run_sluice


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, "--shards", str(SHARDS), "--takeover-millis", "1500") as running:
        yield running


def first_queue(cluster, **attributes):
    """A cluster's first queue is on shard 0. Gives it as another node serves it, and its owner."""
    owner = cluster.owner_of(0)
    other = next(node for node in cluster.nodes if node is not owner)
    return Queue.create(sqs_client(other.url), "first", **attributes), owner


def test_a_loaded_cluster_keeps_every_promise_when_a_node_is_killed(cluster):
    with Load(cluster, workers_per_node=2) as load:
        load.flow(2)
        cluster.nodes[1].kill()
        load.flow(2)
        cluster.nodes[1].start()
        cluster.settle()


def test_a_parked_poll_carries_on_when_its_queues_owner_dies(cluster):
    queue, owner = first_queue(cluster)
    poll = ParkedPoll(queue)
    owner.kill()
    cluster.settle()
    queue.send("after")
    assert bodies(poll.messages()) == ["after"]


def test_a_retry_delay_and_a_tiers_cap_outlive_the_owner(cluster):
    queue, owner = first_queue(cluster, ChannelSeparator="/", RetryDelayMinSeconds=3600, RetryDelayMaxSeconds=3600)
    queue.channel("free/").set(MaxInFlight=1)
    queue.send("fails", MessageGroupId="free/a")
    queue.hide(queue.receive_one(), 0)
    for tenant in "bc":
        queue.send(MessageGroupId=f"free/{tenant}")
    queue.receive_one(VisibilityTimeout=600)
    owner.kill()
    cluster.settle()
    assert queue.counts() == (1, 1, 1)
    assert queue.receive() == []


def test_a_new_owner_writes_on_without_waiting_for_a_new_table(cluster):
    queue, owner = first_queue(cluster)
    queue.send("first")
    for body in ("second", "third"):
        owner.kill()
        cluster.settle()
        owner = cluster.owner_of(0)
        queue = Queue(sqs_client(owner.url), queue.url)
        queue.send(body)
    assert run_sql(cluster.store, "SELECT last_segment FROM sluice.logs WHERE name = 'shard-0'") == "1"
    assert bodies(queue.receive()) == ["first", "second", "third"]


def test_an_owner_that_wakes_after_its_ownership_answers_nothing_from_memory(cluster):
    queue, owner = first_queue(cluster)
    queue.send("old")
    stale = Queue(sqs_client(owner.url), queue.url)
    connection = ParkedPoll(Queue(None, f"{owner.url}/000000000000/first~absent"), WaitTimeSeconds=0).connection
    connection.getresponse().read()

    owner.process.send_signal(signal.SIGSTOP)
    try:
        cluster.settle([node for node in cluster.nodes if node is not owner])
        queue.delete(queue.receive_one())
        question = {"QueueUrl": queue.url, "AttributeNames": ["ApproximateNumberOfMessages"]}
        headers = {"X-Amz-Target": "AmazonSQS.GetQueueAttributes", "Content-Type": "application/x-amz-json-1.0"}
        connection.request("POST", "/", json.dumps(question), headers)
    finally:
        owner.process.send_signal(signal.SIGCONT)
    assert json.load(connection.getresponse()) == {"Attributes": {"ApproximateNumberOfMessages": "0"}}
    cluster.settle()
    assert stale.receive() == []


def test_a_move_task_keeps_an_exact_count_while_every_node_restarts(cluster):
    sqs = sqs_client(cluster.url)
    dead, target = Queue.create(sqs, "dead"), Queue.create(sqs, "target")
    Queue.create(sqs, "source", RedrivePolicy=redrive_policy(dead))
    dead.send_all(range(100))
    arn = dead.arn
    sqs.start_message_move_task(SourceArn=arn, DestinationArn=target.arn, MaxNumberOfMessagesPerSecond=50)
    for node in cluster.nodes:
        node.stop()
        node.start()

    def finished():
        [task] = sqs_client(cluster.url).list_message_move_tasks(SourceArn=arn)["Results"]
        return task["Status"] != "RUNNING" and task

    task = wait_for(finished)
    assert (task["Status"], task["ApproximateNumberOfMessagesMoved"]) == ("COMPLETED", 100)
    assert target.counts() == (100, 0, 0)
    cluster.stop()
    assert "no live node owns" in run_sluice("cluster", "status", "--store", cluster.store, status=1).stderr


def test_a_node_without_its_database_still_lists_the_nodes_but_not_the_queues(tmp_path):
    with Postgres() as postgres, Cluster(tmp_path, "--takeover-millis", "1500", store=postgres.url()) as cluster:
        admin = Admin(cluster.nodes[0])
        postgres.stop(signal.SIGQUIT)

        def refuses_queues():
            try:
                admin.call("GET", "/queues")
            except AdminError as error:
                return error.status == 503

        wait_for(refuses_queues)
        assert len(admin.call("GET", "/nodes")["nodes"]) == 3
        postgres.start()

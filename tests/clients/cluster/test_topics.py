"""Topics on several nodes. tests/faults breaks them under load."""

from harness.admin import Admin
from harness.backlogs import wait_for_backlog
from harness.cluster import Cluster
from harness.listener import ALLOW_LOOPBACK, follow
from harness.managed_keys import master_key_flags
from harness.signatures import check_signature
from harness.topics import Topic, sns_client


def test_any_node_serves_the_links_and_signs_and_a_hand_over_keeps_an_attempt(tmp_path, listener):
    with Cluster(tmp_path, *ALLOW_LOOPBACK, *master_key_flags(tmp_path)) as cluster:
        first, second, last = cluster.nodes
        topic = Topic.create(sns_client(first.url), "orders")
        subscription = topic.subscribe(listener.url)
        assert follow(listener.next().envelope["SubscribeURL"].replace(first.url, second.url), second)[0] == 200
        wait_for_backlog(Admin(last), subscription)

        listener.answer = listener.hang
        for node in cluster.nodes:
            Topic(sns_client(node.url), topic.arn).publish(node.address)
        calls = listener.take(3)
        for call, node in zip(calls, cluster.nodes, strict=True):
            check_signature(call.envelope, node)
        assert len({call.envelope["SigningCertURL"].split("/")[-1] for call in calls}) == 1

        listener.answer = 200
        for node in cluster.nodes:
            cluster.replace(node, node.binary)
        wait_for_backlog(Admin(last), subscription)
        assert {call.body for call in listener.calls[4:]} == {call.body for call in calls}

"""One of everything that format level 2 adds, and the check that a server still has all of it.

The server needs a master key, and no key in its config file. tests/clients/durability/format-2 holds this sample.
"""

from harness.admin import Admin
from harness.queues import Queue, bodies, redrive_policy, refused, wait_for
from harness.sdk import sqs_as

TENANTS = [f"tier-{index}/acme/1" for index in range(6)]


def store_level_2_sample(server):
    """Gives the keys that the server made."""

    def create_key(admin, key_id, **members):
        return key_id, admin.call("POST", "/keys", {"id": key_id, **members})["secret"]

    root = create_key(Admin(server), "root", grants={"manage": ["*"]})
    admin = Admin(server, *root)
    keys = {
        "root": root,
        "tenant": create_key(admin, "tenant", grants={"send": ["orders.fifo~acme/*"]}, expires="100y"),
        "viewer": create_key(admin, "viewer", grants={"view": ["*"]}),
        "revoked": create_key(admin, "revoked", grants={"manage": ["*"]}),
    }
    admin.call("DELETE", "/keys/revoked")

    sqs = sqs_as(server, *root)
    delays = {"RetryDelayMinSeconds": 43_200, "RetryDelayMaxSeconds": 43_200}
    tree = Queue.create(sqs, "tree", ChannelSeparator="/", Partitions=3, **delays)
    tree.send("backing off", MessageGroupId="failing/1")
    tree.hide(tree.channel("failing/1").receive_one(), 0)
    for channel in TENANTS:
        tree.send(channel, MessageGroupId=channel)
    tree.channel("tier-0/urgent").set(Priority=1, MaxSendsPerSecond=5)
    tree.send("urgent", MessageGroupId="tier-0/urgent")

    Queue.create(sqs, "orders.fifo", FifoQueue="true")
    send_order(sqs_as(server, *keys["tenant"]), "first")

    gone = Queue.create(sqs, "gone")
    gone.set(DelaySeconds=1)
    gone.send(MessageGroupId="acme/1")
    admin.call("DELETE", "/queues/gone/messages", prefix="acme/*")
    sqs.delete_queue(QueueUrl=gone.url)
    store_dead_letters(sqs, admin)
    return keys


def store_dead_letters(sqs, admin):
    """One stays dead. The other is redriven with its channel, received again, and released."""
    dead = Queue.create(sqs, "failed-dead")
    failed = Queue.create(sqs, "failed", RedrivePolicy=redrive_policy(dead), VisibilityTimeout=0)
    for channel in ["stays", "returns"]:
        failed.send(channel, MessageGroupId=channel)
    assert [len(failed.receive()) for _ in range(2)] == [2, 0]
    admin.call("POST", "/queues/failed-dead/redrives", prefix="ret*")
    wait_for(lambda: admin.get("/queues/failed-dead/redrives")["redrives"][0]["status"] == "completed")
    failed.receive_one(VisibilityTimeout=43_200)
    admin.call("POST", "/queues/failed/release", channel="returns")


def verify_dead_letters(admin):
    [letter] = admin.get("/queues/failed-dead/messages")["messages"]
    assert (letter["body"], letter["deadLetterOf"], letter["deadLetteredAfterReceives"]) == ("stays", "failed", 1)
    [returned] = admin.get("/queues/failed/messages")["messages"]
    assert (returned["body"], returned["state"]) == ("returns", "ready")
    assert admin.get("/audit", queue="failed-dead")["entries"][0]["prefix"] == "ret*"


def send_order(sqs, body):
    Queue(sqs, "orders.fifo").send(body, MessageGroupId="acme/1", MessageDeduplicationId="one")


def verify_audit_trail(admin):
    deleted, purged, changed, created = admin.get("/audit", queue="gone")["entries"]
    assert (created["action"], deleted["action"]) == ("create-queue", "delete-queue")
    assert changed["changes"] == [{"name": "DelaySeconds", "from": "0", "to": "1"}]
    by_root = {"key": "root", "address": "127.0.0.1", "api": "admin"}
    assert purged.items() >= {"action": "purge", "prefix": "acme/*", "messages": 1, **by_root}.items()
    assert ("revoke-key", "revoked") in [
        (each["action"], each.get("managedKey")) for each in admin.get("/audit")["entries"]
    ]


def verify_level_2_sample(server, keys):
    verify_audit_trail(Admin(server, *keys["root"]))
    verify_dead_letters(Admin(server, *keys["root"]))
    sqs = {name: sqs_as(server, *key) for name, key in keys.items()}
    assert Queue(sqs["viewer"], "tree").counts() == (7, 0, 1)
    with refused("InvalidClientTokenId", status=403):
        sqs["revoked"].list_queues()

    tree = Queue(sqs["root"], "tree")
    assert tree.attributes()["RetryDelayMinSeconds"] == "43200"
    assert tree.channel("tier-0/urgent").attributes()["MaxSendsPerSecond"] == "5"
    assert tree.channel("tier-0/*").receive_one()["Body"] == "urgent"
    assert [bodies(tree.channel(channel).receive()) for channel in TENANTS] == [[each] for each in TENANTS]

    send_order(sqs["tenant"], "a duplicate")
    send_order(sqs["root"], "the same id under another grant")
    assert bodies(Queue(sqs["root"], "orders.fifo").receive()) == ["first", "the same id under another grant"]

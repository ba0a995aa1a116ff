"""A key reads only the entries of its own queues and channels, even once the queue is gone."""

import json

import pytest
from harness.admin import Admin, AdminError
from harness.guarded import PARTNER_ACCOUNT
from harness.queues import Queue
from harness.sdk import sqs_as


def seen_by(server, key, name):
    entries = Admin(server, key).get("/audit")["entries"]
    return [each for each in reversed(entries) if each.get("queue") == name]


def test_each_key_sees_its_own_part(tenanted, name):
    jobs = Queue.create(sqs_as(tenanted), name)
    for selector in ("acme/*", "rival/*", "a*"):
        jobs.channel(selector).set(Weight=2)
    for tenant in ("acme", "rival"):
        jobs.send(MessageGroupId=f"{tenant}/1")
        sqs_as(tenanted, tenant).purge_queue(QueueUrl=f"{name}~{tenant}/1")
    jobs.sqs.delete_queue(QueueUrl=name)

    rule, purge = seen_by(tenanted, "acme", name)
    assert (rule["prefix"], rule["keyHidden"], rule.keys() & {"key", "address"}) == ("acme/*", True, set())
    assert (purge["channel"], purge["key"], purge["address"]) == ("acme/1", "acme", "127.0.0.1")
    everything = seen_by(tenanted, "manager", name)
    assert len(everything) == 7 and all(each["address"] for each in everything)
    without_addresses = [{name: each[name] for name in each.keys() - {"address"}} for each in everything]
    assert seen_by(tenanted, "viewer", name) == without_addresses
    assert seen_by(tenanted, "stranger", name) == []
    with pytest.raises(AdminError, match="403 AccessDenied"):
        Admin(tenanted, "stranger").get("/audit", queue=name)


def test_a_policy_can_close_the_trail_but_not_open_it(tenanted, name):
    statements = [
        {"Effect": "Allow", "Principal": {"AWS": PARTNER_ACCOUNT}, "Action": "*", "Resource": "*"},
        {"Effect": "Deny", "Principal": {"AWS": "viewer"}, "Action": "*", "Resource": "*"},
    ]
    Queue.create(sqs_as(tenanted), name, Policy=json.dumps({"Statement": statements}))
    assert Admin(tenanted, "partner").get(f"/queues/{name}")["name"] == name
    assert [len(seen_by(tenanted, key, name)) for key in ("sender", "partner", "viewer")] == [1, 0, 0]


def test_only_an_administrator_sees_keys(own_guarded):
    Admin(own_guarded).call("POST", "/keys", {"id": "shop", "grants": {"send": ["ours-jobs"]}})
    assert [each["managedKey"] for each in Admin(own_guarded).get("/audit")["entries"]] == ["shop"]
    assert Admin(own_guarded, "manager").get("/audit") == {"entries": []}

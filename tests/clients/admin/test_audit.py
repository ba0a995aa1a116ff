"""The audit trail, as each API fills it and as the admin API and the command line show it."""

import json
import re
import time

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.guarded import master_key_line
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, redrive_policy, refused, wait_for
from harness.sdk import sqs_as, sqs_client
from harness.server import Server, run_sluice


def trail(server, queue="", key="test"):
    """Oldest first."""
    return Admin(server, key).get("/audit", **({"queue": queue} if queue else {}))["entries"][::-1]


def what(entries):
    """Without who and when."""
    hidden = ("at", "key", "address", "api")
    return [{name: value for name, value in each.items() if name not in hidden} for each in entries]


def change(name, before=None, after=None):
    return {member: value for member, value in {"name": name, "from": before, "to": after}.items() if value is not None}


def test_a_queues_life_through_sqs_is_recorded_and_outlives_it(guarded):
    sqs, name = sqs_as(guarded, "manager"), "ours-audited"
    jobs = Queue.create(sqs, name, DelaySeconds=1)
    jobs.set(VisibilityTimeout=60, DelaySeconds=0)
    sqs.tag_queue(QueueUrl=jobs.url, Tags={"team": "shop"})
    sqs.untag_queue(QueueUrl=jobs.url, TagKeys=["team"])
    sqs.add_permission(QueueUrl=jobs.url, Label="partner", AWSAccountIds=["9" * 12], Actions=["SendMessage"])
    policy = jobs.attributes()["Policy"]
    jobs.channel("acme*").set(Paused="true")
    for channel in ("a", "a", "b", "c"):
        jobs.send("a private body", MessageGroupId=channel)
    jobs.delete(jobs.channel("c").receive_one())
    sqs.delete_queue(QueueUrl=jobs.channel("a").url)
    sqs.purge_queue(QueueUrl=jobs.url)
    sqs.delete_queue(QueueUrl=jobs.url)

    entries = trail(guarded, name)
    assert what(entries) == [
        {"queue": name, **each}
        for each in [
            {"action": "create-queue", "changes": [change("DelaySeconds", None, "1")]},
            {
                "action": "change-queue",
                "changes": [change("DelaySeconds", "1", "0"), change("VisibilityTimeout", "30", "60")],
            },
            {"action": "change-queue", "changes": [change("tag:team", None, "shop")]},
            {"action": "change-queue", "changes": [change("tag:team", "shop")]},
            {"action": "change-queue", "changes": [change("Policy", None, policy)]},
            {"action": "change-rule", "prefix": "acme*", "changes": [change("Paused", None, "true")]},
            {"action": "purge", "channel": "a", "messages": 2},
            {"action": "purge", "messages": 1},
            {"action": "delete-queue"},
        ]
    ]
    assert {(each["key"], each["address"], each["api"]) for each in entries} == {("manager", "127.0.0.1", "sqs")}
    assert all(abs(each["at"] / 1000 - time.time()) < 600 for each in entries)


def test_what_is_refused_or_changes_nothing_is_not_recorded(server, sqs, jobs, name):
    Queue.create(sqs, name)
    jobs.set(VisibilityTimeout=30)
    sqs.untag_queue(QueueUrl=jobs.url, TagKeys=["absent"])
    jobs.channel("acme").set(Weight="")
    jobs.send(MessageGroupId="kept")
    sqs.purge_queue(QueueUrl=jobs.channel("empty").url)
    with refused("InvalidAttributeValue"):
        jobs.set(DelaySeconds=5, VisibilityTimeout=-1)
    assert what(trail(server, name)) == [{"action": "create-queue", "queue": name}]


def test_oci_is_recorded_with_its_consumer_groups(server, name):
    queue = Oci(server).create_grouped_queue(display_name=name)
    queue.change(visibility_in_seconds=90, freeform_tags={"team": "shop"})
    group = queue.add_group("billing")
    group.change_group(is_enabled=False)
    group.change_group(is_enabled=True)
    queue.put(entry("text", "acme"))
    group.purge("BOTH", channel_ids=["empty", "acme"])
    queue.admin.delete_consumer_group(group.group_id)
    queue.admin.delete_queue(queue.id)

    entries = trail(server, name)
    assert {each["api"] for each in entries} == {"oci"}
    created, primary, changed, added, disabled, _, purged, removed, deleted = what(entries)
    assert change("displayName", None, name) in created["changes"] and primary["action"] == "create-group"
    assert changed["changes"] == [change("VisibilityTimeout", "30", "90"), change("freeformTag:team", None, "shop")]
    assert (added["action"], added["group"]) == ("create-group", "billing")
    assert disabled["changes"] == [change("isEnabled", "true", "false")]
    assert purged == {"action": "purge", "queue": added["queue"], "channel": "acme", "messages": 1}
    assert removed == {"action": "delete-group", "queue": added["queue"], "group": "billing"}
    assert deleted == {"action": "delete-queue", "queue": name}
    assert len(trail(server, added["queue"])) == 5


def test_redrives_and_purges_everywhere_are_recorded_where_they_acted(server, sqs, name):
    admin, dead = Admin(server), Queue.create(sqs, f"{name}-dead")
    jobs = Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead))
    dead.send_all(range(30), MessageGroupId="acme")
    started = admin.call("POST", f"/queues/{name}-dead/redrives", destination=name, perSecond=1, channel="acme")
    for _ in range(2):
        admin.call("DELETE", f"/queues/{name}-dead/redrives/{started['id']}")
    wait_for(lambda: admin.get(f"/queues/{name}-dead/redrives")["redrives"][0]["status"] == "cancelled")
    handle = sqs.start_message_move_task(SourceArn=dead.arn, DestinationArn=jobs.arn, MaxNumberOfMessagesPerSecond=1)
    sqs.cancel_message_move_task(TaskHandle=handle["TaskHandle"])
    wait_for(lambda: admin.get(f"/queues/{name}-dead/redrives")["redrives"][0]["status"] == "cancelled")
    admin.call("POST", f"/queues/{name}-dead/redrives", channel="misspelt")
    admin.call("DELETE", f"/queues/{name}/messages", channel="acme", everywhere="true")
    entries = trail(server, f"{name}-dead")[1:]
    assert entries[0]["messages"] == 30 and entries[0] in trail(server, name)
    assert [(each["action"], each["api"], each.get("channel"), each.get("destination")) for each in entries] == [
        ("redrive", "admin", "acme", name),
        ("cancel-redrive", "admin", "acme", None),
        ("redrive", "sqs", None, name),
        ("cancel-redrive", "sqs", None, None),
        ("purge", "admin", "acme", None),
    ]


def test_the_command_pages_and_keeps_text_as_text(server, sqs, jobs, name):
    for seconds in range(1, 5):
        jobs.set(DelaySeconds=seconds)
    jobs.channel("a\u202eb").set(Weight=2)
    admin, sluice = Admin(server), Sluice(server)
    first = admin.get("/audit", queue=name, limit=4)
    rest = admin.get("/audit", queue=name, limit=2, after=first["next"])
    assert "next" not in rest and first["entries"] + rest["entries"] == sluice.json("audit", name)
    with pytest.raises(AdminError, match="400 InvalidParameterValue"):
        admin.get("/audit", after="yesterday")
    assert [row[2:] for row in sluice.table("audit", name, "--limit", "2")] == [
        ["127.0.0.1", "sqs", "change-rule", f"{name}~a\\u202eb", "Weight:", "unset", "->", "2"],
        ["127.0.0.1", "sqs", "change-queue", name, "DelaySeconds:", "3", "->", "4"],
    ]


@pytest.mark.one_process
def test_the_config_file_and_keys_are_recorded_through_a_crash_and_a_restore(tmp_path):
    def declare(seconds):
        (tmp_path / "sluice.toml").write_text(f'[[queues]]\nname = "jobs"\nvisibility_timeout = {seconds}\n')

    declare(10)
    (tmp_path / "master.keys").write_text(master_key_line())
    with Server(tmp_path, "--config", "sluice.toml", "--master-key-file", "master.keys") as server:
        Queue(sqs_client(server.url), "jobs").send()
        sqs_client(server.url).purge_queue(QueueUrl="jobs")
        declare(20)
        server.crash_and_restart()
        server.crash_and_restart()
        secret = Admin(server).call("POST", "/keys", {"id": "root", "grants": {"manage": ["*"]}})["secret"]
        admin = Admin(server, "root", secret)
        admin.call("POST", "/keys", {"id": "shop", "grants": {"send": ["jobs", "replies-*"]}})
        admin.call("DELETE", "/keys/shop")
        before = admin.get("/audit")
        run_sluice("backup", "--data", server.data, tmp_path / "backup")
    assert [(each["api"], each.get("key"), each["action"], each.get("changes")) for each in before["entries"]] == [
        ("admin", "root", "revoke-key", None),
        ("admin", "root", "create-key", [change("send", None, "jobs, replies-*")]),
        ("admin", None, "create-key", [change("manage", None, "*")]),
        ("config", None, "change-queue", [change("VisibilityTimeout", "10", "20")]),
        ("sqs", None, "purge", None),
        ("config", None, "create-queue", [change("VisibilityTimeout", None, "10")]),
    ]
    assert secret not in json.dumps(before)

    (tmp_path / "restored").mkdir()
    run_sluice("restore", "--data", tmp_path / "restored/data", tmp_path / "backup")
    with Server(tmp_path / "restored", "--master-key-file", str(tmp_path / "master.keys")) as server:
        assert Admin(server, "root", secret).get("/audit") == before


def test_the_table_shows_where_two_long_values_differ(server, sqs, name):
    dead = Queue.create(sqs, f"{name}-dead")
    Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead, 3)).set(RedrivePolicy=redrive_policy(dead, 7))
    assert re.search(r'"maxReceiveCount":3} -> \.\.\..*"maxReceiveCount":7}\n', Sluice(server)("audit", name))

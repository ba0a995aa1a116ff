"""What a purge, a deletion or a shorter retention would take, and what a purge took."""

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.oci_sdk import Oci
from harness.queues import Queue, redrive_policy, wait_for


def counts(server, name, **query):
    return {each["queue"]: each["messages"] for each in Admin(server).get(f"/queues/{name}/counts", **query)["counts"]}


def test_older_messages_are_counted_in_every_state_over_several_steps(server, jobs, name):
    Sluice(server)("send", name, input=b"x\n" * 10_050)
    jobs.receive()
    jobs.send(DelaySeconds=600)
    jobs.channel("gone").send()
    Admin(server).call("DELETE", f"/queues/{name}/messages", channel="gone")
    wait_for(lambda: counts(server, name, olderThan=1) == {name: 10_051})
    assert counts(server, name, olderThan=3600) == {name: 0}
    with pytest.raises(AdminError, match="cannot go with channel"):
        counts(server, name, olderThan=1, channel="gone")


def test_an_old_dead_letter_is_counted_behind_a_young_message(server, sqs, make_queue, name):
    dead = Queue.create(sqs, f"{name}-dead")
    jobs = make_queue(RedrivePolicy=redrive_policy(dead))
    jobs.send()
    jobs.hide(jobs.receive_one(), 0)
    wait_for(lambda: counts(server, name, olderThan=1) == {name: 1})
    dead.send()
    assert jobs.receive() == []
    wait_for(lambda: dead.counts() == (2, 0, 0))
    assert counts(server, f"{name}-dead", olderThan=1)[f"{name}-dead"] >= 1  # Both, if this machine is slow.


def test_hidden_queues_share_their_queues_retention_and_are_counted_with_it(server, sqs, name):
    events = Oci(server).create_queue(display_name=name, dead_letter_queue_delivery_count=1)
    events.put("poison")
    events.update(events.get()[0].receipt, 0)
    wait_for(lambda: counts(server, name, hidden="true", olderThan=1) == {name: 0, f"{name}:dead-letters": 1})
    Queue(sqs, name).set(MessageRetentionPeriod=600)
    [letter] = Admin(server).get(f"/queues/{name}:dead-letters/messages")["messages"]
    assert letter["expiresAt"] - letter["sentAt"] < 700_000


def test_the_command_line_says_how_many_a_purge_takes(server, jobs, name):
    sluice = Sluice(server)
    for channel in ("a", "ab", "b"):
        jobs.channel(channel).send()
    status, shown = sluice.on_terminal("purge", name, "--channel", "a*", typed=b"y\n")
    assert status == 0 and "the 2 messages in channel a*" in shown and "It held 2 messages." in shown
    assert sluice("purge", name, "--channel", "typo", "--yes") == f"Purged channel typo of {name}\n"
    assert sluice.json("purge", name, "--yes") == [{"queue": name, "messages": 1}]

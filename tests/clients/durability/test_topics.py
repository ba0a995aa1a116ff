"""Topics under encryption at rest, and in backups."""

import json
from base64 import b64encode

import pytest
from harness.admin import Admin
from harness.backlogs import deliveries, losses, wait_for_backlog
from harness.backups import restored
from harness.guarded import GuardedServer, master_key_line
from harness.listener import ALLOW_LOOPBACK, Answer, Listener, subscribe_listener
from harness.managed_keys import master_key_flags
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_as, sqs_client
from harness.server import Server, run_sluice
from harness.signatures import check_signature
from harness.topics import Topic, admit, dead_letters_to, sns_as, sns_client, take, take_envelope

TEXT, SUBJECT, PASSWORD = "the-text-of-a-message", "a-telling-subject", "the-password-of-an-endpoint"
ATTRIBUTES = {"a-telling-name": {"DataType": "String", "StringValue": "a-telling-value"}}


def stored(server):
    return b"".join(path.read_bytes() for path in server.data.rglob("*") if path.is_file())


def full_queue(sqs, name, **attributes):
    queue = Queue.create(sqs, name, MaxQueueBytes=2000, **attributes)
    queue.send("x" * 2000)
    return queue


def test_nothing_of_a_topic_is_stored_in_the_clear_and_all_opens_under_a_new_master_key(tmp_path):
    server = GuardedServer(tmp_path, *ALLOW_LOOPBACK, "--endpoint-ca-file", "cert.pem")
    with Listener(certificate_in=tmp_path) as listener, server:
        sqs, admin, topic = sqs_as(server), Admin(server), Topic.create(sns_as(server), "orders")
        raw, dead, full = Queue.create(sqs, "raw"), Queue.create(sqs, "dead"), full_queue(sqs, "full")
        for queue in (raw, dead, full):
            admit(queue, topic)
        topic.subscribe_raw(raw)
        topic.subscribe(full)
        topic.subscribe(f"{raw.arn}-absent", RedrivePolicy=dead_letters_to(dead))
        posting = topic.subscribe(listener.url.replace("://", f"://user:{PASSWORD}@"))
        token = listener.next().envelope["Token"]
        topic.sns.confirm_subscription(TopicArn=topic.arn, Token=token)
        wait_for_backlog(admin, posting)
        listener.answer = listener.hang
        topic.publish(TEXT, Subject=SUBJECT, MessageAttributes=ATTRIBUTES)
        posted = listener.next()
        wait_for(lambda: (raw.counts()[0], dead.counts()[0]) == (1, 1))

        old, new = server.master_keys.read_text(), master_key_line()
        server.master_keys.write_text(new + old)
        assert "moved to another master key" in server.reload()
        server.master_keys.write_text(new)
        server.kill()
        run_sluice("backup", "--data", server.data, tmp_path / "backup")
        everything = stored(server) + (tmp_path / "backup").read_bytes() + server.output.encode()
        secrets = [TEXT, SUBJECT, PASSWORD, "a-telling-name", "a-telling-value", token, "PRIVATE KEY"]
        assert [each for each in secrets if each.encode() in everything] == []

        listener.answer_in_turn(Answer(401, {"WWW-Authenticate": "Basic"}))
        server.start()
        wait_for_backlog(admin, posting)
        assert listener.calls[-1].body == posted.body
        assert listener.calls[-1].headers["Authorization"] == f"Basic {b64encode(f'user:{PASSWORD}'.encode()).decode()}"
        [message] = take(raw)
        assert (message["Body"], message["MessageAttributes"]) == (TEXT, ATTRIBUTES)
        take(full)
        envelopes = [take_envelope(full), take_envelope(dead)]
        assert [(each["Message"], each["Subject"]) for each in envelopes] == [(TEXT, SUBJECT)] * 2
        topic.publish("signed anew")
        envelope = take_envelope(dead)
        assert envelope["SigningCertURL"] == posted.envelope["SigningCertURL"]
        check_signature(envelope, server)


def test_a_delivered_message_outlives_the_topic_that_encrypted_it(tmp_path):
    with Server(tmp_path, *master_key_flags(tmp_path)) as server:
        topic, jobs = Topic.create(sns_client(server.url), "orders"), Queue.create(sqs_client(server.url), "jobs")
        topic.subscribe_raw(jobs)
        topic.publish(TEXT)
        wait_for(lambda: jobs.counts() == (1, 0, 0))
        topic.delete()
        server.crash_and_restart()
        assert (TEXT.encode() in stored(server), bodies(take(jobs))) == (False, [TEXT])


def test_encryption_can_be_turned_on_over_a_signing_key(tmp_path):
    def publish(server):
        topic, jobs = Topic.create(sns_client(server.url), "orders"), Queue.create(sqs_client(server.url), "jobs")
        topic.subscribe(jobs)
        topic.publish()
        return take_envelope(jobs)

    with Server(tmp_path) as server:
        before = publish(server)
    with Server(tmp_path, *master_key_flags(tmp_path)) as server:
        for envelope in (before, publish(server)):
            check_signature(envelope, server)
        run_sluice("backup", "--data", server.data, tmp_path / "backup")
    assert b"PRIVATE KEY" not in (tmp_path / "backup").read_bytes()


@pytest.mark.parametrize("into", ["directory", "database"])
def test_a_backup_holds_backlogs_drop_counts_tokens_and_the_certificate(tmp_path, listener, into):
    with Server(tmp_path, *ALLOW_LOOPBACK) as server:
        topic, admin = Topic.create(sns_client(server.url), "orders"), Admin(server)
        full = full_queue(sqs_client(server.url), "full")
        waiting, dropping = topic.subscribe(full), topic.subscribe(f"{full.arn}-absent")
        subscribe_listener(topic, listener)
        pending = topic.subscribe(f"{listener.url}/pending")
        token = listener.next().envelope["Token"]
        wait_for_backlog(admin, pending)
        listener.answer = listener.hang
        topic.publish_all(["first", "second"])
        unanswered = {call.body for call in listener.take(2)}
        wait_for_backlog(admin, dropping)
        assert server.output.count("dropped a message. The queue does not exist.") == 1
        run_sluice("backup", "--data", server.data, tmp_path / "backup")

    listener.answer = 200
    with restored(tmp_path / "backup", tmp_path / "restored", into, *ALLOW_LOOPBACK) as server:
        sns, admin = sns_client(server.url), Admin(server)
        assert {call.body for call in listener.take(2)} == unanswered
        assert losses(admin, dropping) == {"queue-missing": (2, 0)}
        assert deliveries(admin, waiting)["backlog"] == 2
        envelopes = list(map(json.loads, bodies(take(Queue(sqs_client(server.url), "full"), 3))[1:]))
        assert sorted(each["Message"] for each in envelopes) == ["first", "second"]
        check_signature(envelopes[0], server)
        assert sns.confirm_subscription(TopicArn=topic.arn, Token=token)["SubscriptionArn"] == pending.arn

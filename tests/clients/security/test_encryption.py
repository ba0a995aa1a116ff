import hashlib
import subprocess

import pytest
from harness.guarded import master_key_line
from harness.oci_sdk import Oci, entry, eventually
from harness.queues import Queue, bodies, redrive_policy, wait_for
from harness.sdk import sqs_as, sqs_client
from harness.server import BINARY, Server

TEXT = "the-plain-text-of-a-message"
ATTRIBUTES = {"a-telling-name": {"DataType": "String", "StringValue": "a-telling-value"}}


def stored(server):
    return b"".join(path.read_bytes() for path in server.data.rglob("*") if path.is_file())


def refusal(server, *flags):
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--data", server.data, *flags]
    result = subprocess.run(command, cwd=server.directory, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    return result.stderr.splitlines()[-1]


def test_no_body_or_attribute_is_stored_in_the_clear_however_it_travels(own_guarded, own_jobs):
    dead = Queue.create(own_jobs.sqs, "dead", SqsManagedSseEnabled="false")
    own_jobs.set(RedrivePolicy=redrive_policy(dead))
    own_jobs.channel("a").send(TEXT, MessageAttributes=ATTRIBUTES)
    own_jobs.receive_one(VisibilityTimeout=0)
    assert (own_jobs.receive(), dead.counts()) == ([], (1, 0, 0))
    own_jobs.sqs.start_message_move_task(SourceArn=dead.arn)
    wait_for(lambda: own_jobs.counts() == (1, 0, 0))

    fifo = Queue.create(own_jobs.sqs, "f.fifo", FifoQueue="true", ContentBasedDeduplication="true")
    fifo.send(TEXT, MessageGroupId="g")
    grouped = Oci(own_guarded).create_grouped_queue()
    group = grouped.add_group(filter=':a-telling-name = "a-telling-value"', dead_letter_queue_delivery_count=1)
    grouped.put(entry(TEXT, properties={"a-telling-name": "a-telling-value"}))
    group.update(group.get()[0].receipt, 0)
    eventually(group.dead_count, 1)
    group.change_group(filter="")

    own_guarded.crash_and_restart()
    for secret in (
        TEXT.encode(),
        hashlib.md5(TEXT.encode()).digest(),
        hashlib.sha256(TEXT.encode()).hexdigest().encode(),
    ):
        assert secret not in stored(own_guarded)
    assert stored(own_guarded).count(b"a-telling-value") == stored(own_guarded).count(b'= "a-telling-value"')
    message = own_jobs.receive_one(MessageAttributeNames=["All"])
    assert (message["Body"], message["MessageAttributes"]) == (TEXT, ATTRIBUTES)
    assert bodies(fifo.receive()) == group.dead_letters.contents() == [TEXT]


def test_a_queue_can_opt_out_and_in_again(own_guarded, own_jobs):
    own_jobs.set(SqsManagedSseEnabled="false")
    own_jobs.send("sent in the clear")
    own_jobs.set(KmsMasterKeyId="alias/aws/sqs")
    own_jobs.send(TEXT)
    assert (b"sent in the clear" in stored(own_guarded), TEXT.encode() in stored(own_guarded)) == (True, False)
    assert bodies(own_jobs.receive()) == ["sent in the clear", TEXT]


def test_a_dead_letter_outlives_the_queue_that_encrypted_it(own_guarded, own_jobs):
    dead = Queue.create(own_jobs.sqs, "dead")
    own_jobs.set(RedrivePolicy=redrive_policy(dead))
    own_jobs.send(TEXT)
    own_jobs.receive_one(VisibilityTimeout=0)
    own_jobs.receive()
    own_jobs.sqs.delete_queue(QueueUrl=own_jobs.url)
    own_guarded.crash_and_restart()
    assert bodies(dead.receive()) == [TEXT]


def test_a_wrong_or_missing_master_key_is_refused_and_harms_nothing(own_guarded, own_jobs):
    own_jobs.send(TEXT)
    own_guarded.stop()
    (own_guarded.directory / "wrong.keys").write_text(master_key_line())
    assert refusal(own_guarded) == "sluice: the queue ours-jobs is encrypted, and needs --master-key-file"
    assert "no key in the master key file is the one" in refusal(own_guarded, "--master-key-file", "wrong.keys")
    own_guarded.start()
    assert bodies(own_jobs.receive()) == [TEXT]


def test_the_master_key_is_rotated_while_serving(own_guarded, own_jobs):
    own_jobs.send(TEXT)
    old, new = own_guarded.master_keys.read_text(), master_key_line()
    own_guarded.master_keys.write_text(new)
    assert "Nothing was reloaded: the queue ours-jobs is encrypted" in own_guarded.reload()
    own_guarded.master_keys.write_text(new + old)
    assert "moved to another master key: 1" in own_guarded.reload()
    own_guarded.master_keys.write_text(new)
    own_guarded.crash_and_restart()
    assert bodies(own_jobs.receive()) == [TEXT]


@pytest.mark.parametrize("api", ["sqs", "oci"])
def test_a_queue_names_its_master_key(own_guarded, api):
    default, named = own_guarded.master_keys.read_text(), master_key_line("alias/payments")
    own_guarded.master_keys.write_text(default + named)
    own_guarded.reload()
    if api == "oci":
        queue = Oci(own_guarded).create_queue(display_name="payments", custom_encryption_key_id="alias/payments")
        assert queue.model().lifecycle_details is None
    else:
        Queue.create(sqs_as(own_guarded), "payments", KmsMasterKeyId="alias/payments")
    payments = Queue(sqs_as(own_guarded), "payments")
    payments.send(TEXT)
    own_guarded.master_keys.write_text(named)
    own_guarded.crash_and_restart()
    assert bodies(payments.receive()) == [TEXT]


def test_encryption_can_be_turned_on_over_stored_messages(tmp_path):
    with Server(tmp_path) as server:
        Queue.create(sqs_client(server.url), "jobs").send("earlier")
    (tmp_path / "keys").write_bytes(b"\xef\xbb\xbf# Ours\r\n\r\n" + master_key_line().replace("\n", "\r\n").encode())
    with Server(tmp_path, "--master-key-file", "keys") as server:
        jobs = Queue(sqs_client(server.url), "jobs")
        jobs.send(TEXT)
        assert bodies(jobs.receive()) == ["earlier", TEXT]
        assert TEXT.encode() not in stored(server)

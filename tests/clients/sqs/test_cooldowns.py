from harness.queues import Queue, refused
from harness.sdk import sqs_client
from harness.server import Server


def test_the_flag_brings_the_waits_of_aws_and_a_restart_keeps_them(tmp_path, protocol):
    with Server(tmp_path, "--aws-cooldowns") as server:
        sqs = sqs_client(server.url, protocol)
        purged, deleted = Queue.create(sqs, "purged"), Queue.create(sqs, "deleted")
        for url in [purged.channel("a").url, purged.url, purged.channel("a").url, deleted.url]:
            sqs.purge_queue(QueueUrl=url)
        sqs.delete_queue(QueueUrl=deleted.url)
        purged.send()
        server.crash_and_restart()

        with refused("AWS.SimpleQueueService.PurgeQueueInProgress", "60 seconds", status=403) as caught:
            sqs.purge_queue(QueueUrl=purged.url)
        assert caught.type is sqs.exceptions.PurgeQueueInProgress
        assert purged.counts() == (1, 0, 0)
        with refused("AWS.SimpleQueueService.QueueDeletedRecently", "60 seconds") as caught:
            Queue.create(sqs, "deleted")
        assert caught.type is sqs.exceptions.QueueDeletedRecently

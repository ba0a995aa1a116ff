"""Neither kill -9 nor a backup, in the middle of publishing, loses, doubles or reorders a message."""

from types import SimpleNamespace

from harness.backups import Promise, restored
from harness.listener import ALLOW_LOOPBACK, Listener
from harness.server import Server, run_sluice
from harness.topic_history import TopicLoad

KILLS = 4


def test_kills_and_a_backup_while_topics_fan_out_keep_every_promise(tmp_path):
    flags = "--segment-bytes", "64KiB", "--cache-bytes", "64KiB", "--shards", "3", *ALLOW_LOOPBACK
    with Listener() as listener, Server(tmp_path, *flags) as server:
        alone = SimpleNamespace(nodes=[server], running=lambda: [server])
        with TopicLoad(alone, listener, workers_per_node=4) as load:
            for _ in range(KILLS):
                load.flow(3)
                server.crash_and_restart()
            with load.backlogs(), Promise(load) as promise:
                run_sluice("backup", "--data", server.data, tmp_path / "backup")
    assert "is sound" in run_sluice("check", "--data", server.data).stdout
    with restored(tmp_path / "backup", tmp_path / "restored", "directory") as copy:
        promise.verify(copy)

"""`sluice cluster upgrade` loses nothing and fails no request."""

import pytest
from harness.cluster import Cluster, new_store
from harness.formats import NEWEST_LEVEL, database_level, schema_of
from harness.history import SHARDS, Load
from harness.postgres import dump, run_sql
from harness.sample import store_sample, verify_sample
from harness.sdk_load import SdkLoad
from harness.server import run_sluice
from harness.upgrades import NEW, OLD, OLD_LEVEL, upgrade

FLAGS = ["--shards", str(SHARDS)]


def test_a_rolling_upgrade_under_load_fails_no_request_of_an_sdk_and_loses_nothing(tmp_path):
    small = ["--segment-bytes", "256KiB", "--cache-bytes", "64KiB"]  # So that cleaning and cold reads take part.
    with Cluster(tmp_path, *FLAGS, *small, binaries=[OLD, OLD]) as cluster, SdkLoad(cluster) as load:
        for node in cluster.nodes:
            load.flow()
            cluster.replace(node, NEW)
        load.flow()
        upgrade(cluster.store)
        load.flow()
        # The shards are recovered once more, from logs that hold both levels.
        for node in cluster.nodes:
            cluster.replace(node, NEW)
        load.flow()


def test_the_upgrade_itself_fails_no_request_even_without_retries(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD, NEW]) as cluster:
        cluster.replace(cluster.nodes[0], NEW)
        with Load(cluster) as load:
            load.flow()
            upgrade(cluster.store)
            load.flow()
        assert set(load.fates) == {"acknowledged"}

        assert cluster.status()["format_level"] == NEWEST_LEVEL
        assert run_sluice("cluster", "status", "--store", cluster.store).stderr == ""
        again = run_sluice("cluster", "upgrade", "--store", cluster.store)
        assert f"The cluster is already at format level {NEWEST_LEVEL}" in again.stdout


@pytest.mark.parametrize(("end", "listed"), [(Cluster.stop, 0), (Cluster.kill, 2)], ids=["SIGTERM", "SIGKILL"])
def test_a_database_whose_nodes_have_all_ended_is_upgraded_and_opens_whole(tmp_path, key_flags, end, listed):
    with Cluster(tmp_path, *FLAGS, *key_flags, binaries=[OLD, OLD]) as old:
        said = store_sample(old)
        end(old)
    assert len(old.status()["nodes"]) == listed
    upgrade(old.store)
    assert old.status()["nodes"] == []
    with Cluster(tmp_path, *key_flags, store=old.store, binaries=[NEW, NEW]) as new:
        assert "sluice cluster upgrade" not in new.output
        verify_sample(new, said)


def test_an_upgraded_database_has_the_schema_of_a_new_one(tmp_path, tmp_path_factory):
    with Cluster(tmp_path, binaries=[OLD]) as old, Cluster(tmp_path_factory.mktemp("new"), binaries=[NEW]) as new:
        old.stop()
        upgrade(old.store)
        assert schema_of(old.store) == schema_of(new.store)


def test_a_dump_from_before_the_upgrade_is_the_way_back(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD]) as cluster:
        said = store_sample(cluster)
        saved = dump(cluster.store, "--schema=sluice")
        cluster.replace(cluster.nodes[0], NEW)
        upgrade(cluster.store)
        verify_sample(cluster, said)  # This consumes the messages, which the dump must bring back.

    store = new_store()
    run_sql(store, saved)
    assert database_level(store) == OLD_LEVEL
    with Cluster(tmp_path, store=store, binaries=[OLD]) as restored:
        verify_sample(restored, said)

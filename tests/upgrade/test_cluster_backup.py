"""Today's `sluice backup --store` on a cluster of the last release."""

from harness.backups import SMALL_SEGMENTS, HoardingLoad, Promise, restored
from harness.cluster import Cluster
from harness.formats import backup_level, database_level, schema_of
from harness.sample import store_sample, verify_sample
from harness.server import run_sluice
from harness.upgrades import NEW, OLD, OLD_LEVEL, upgrade


def test_a_backup_of_old_nodes_under_load_keeps_their_level_and_either_release_restores_it(tmp_path):
    backup = tmp_path / "backup"
    with Cluster(tmp_path, *SMALL_SEGMENTS, binaries=[OLD, OLD]) as cluster:
        schema = schema_of(cluster.store)
        with HoardingLoad(cluster) as load:
            load.flow_until_segments_are_dropped()
            with Promise(load) as promise:
                run_sluice("backup", "--store", cluster.store, backup)
    assert backup_level(backup) == database_level(cluster.store) == OLD_LEVEL
    assert schema_of(cluster.store) == schema
    for name, binary in {"old": OLD, "new": NEW}.items():
        for into in ("directory", "database"):
            with restored(backup, tmp_path / f"{name}-{into}", into, binary=binary) as server:
                promise.verify(server)


def test_a_backup_from_before_the_upgrade_is_the_way_back(tmp_path, key_flags):
    with Cluster(tmp_path, *key_flags, binaries=[OLD]) as cluster:
        said = store_sample(cluster)
        run_sluice("backup", "--store", cluster.store, tmp_path / "backup")
        cluster.replace(cluster.nodes[0], NEW)
        upgrade(cluster.store)
    with restored(tmp_path / "backup", tmp_path / "restored", "database", *key_flags, binary=OLD) as node:
        verify_sample(node, said)

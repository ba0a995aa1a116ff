"""A cluster's format level, where no older release is needed. tests/upgrade has the rest."""

from pathlib import Path

from harness.cluster import Cluster, new_store
from harness.formats import NEWEST_LEVEL, database_level, schema_of
from harness.postgres import dump
from harness.server import run_sluice

OLD_BACKUP = Path(__file__).parents[1] / "durability/format-1/sample.backup"
ALREADY = f"The cluster is already at format level {NEWEST_LEVEL}"


def test_a_new_cluster_starts_at_the_newest_level_and_needs_no_upgrade(tmp_path):
    with Cluster(tmp_path) as cluster:
        status = cluster.status()
        assert database_level(cluster.store) == status["format_level"] == NEWEST_LEVEL
        assert [node["format_level"] for node in status["nodes"]] == [NEWEST_LEVEL] * 3
        assert run_sluice("cluster", "status", "--store", cluster.store).stderr == ""
        assert "sluice cluster upgrade" not in cluster.output

        before = schema_of(cluster.store)
        assert ALREADY in run_sluice("cluster", "upgrade", "--store", cluster.store).stdout
        assert schema_of(cluster.store) == before


def test_an_old_backup_is_restored_into_a_database_of_the_newest_level(monkeypatch):
    store = new_store()
    run_sluice("restore", "--store", store, OLD_BACKUP)
    assert database_level(store) == NEWEST_LEVEL
    monkeypatch.setenv("SLUICE_STORE", store)
    assert ALREADY in run_sluice("cluster", "upgrade").stdout


def test_an_unused_database_is_not_upgraded_and_stays_empty():
    store = new_store()
    before = dump(store)
    assert "no cluster has used" in run_sluice("cluster", "upgrade", "--store", store, status=1).stderr
    assert dump(store) == before

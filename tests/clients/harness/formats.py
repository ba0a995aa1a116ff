"""Reads the format level of a directory, a backup or a database, and shows whether one has changed."""

import re

from harness.postgres import dump, run_sql

NEWEST_LEVEL = 2


def directory_level(data):
    return int(re.fullmatch(r"sluice (\d+)\n", (data / "format").read_text())[1])


def backup_level(file):
    return int(re.match(rb"sluice backup (\d+)\n", file.read_bytes())[1])


def database_level(store):
    return int(run_sql(store, "SELECT version FROM sluice.cluster"))


def files_under(directory):
    """Every name, with its bytes and its time. A directory's time shows a file that was made and removed again."""
    paths = [directory, *directory.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def schema_of(store):
    """Leaves out the tables of log segments, which come and go as nodes write."""
    return dump(store, "--schema-only", "--exclude-table=sluice.*/*")

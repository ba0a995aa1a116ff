from harness.cluster import Cluster
from harness.console import complete, follow, previews, row_names, submit
from harness.postgres import Postgres
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.server import BINARY
from playwright.sync_api import expect


def test_a_cluster_shows_its_shards_moving(page, tmp_path):
    with Cluster(tmp_path, "--shards", "6") as cluster:
        first, _, last = cluster.nodes
        page.goto(f"{first.url}/console#/nodes")
        shards = page.get_by_role("region", name=f"127.0.0.1:{first.port}").get_by_role("listitem")
        expect(page.get_by_text("serving")).to_have_count(3)
        expect(shards).to_have_count(2)
        last.stop()
        expect(shards).to_have_count(3)


def test_a_cluster_is_worked_through_one_node_until_its_database_stops(page, skip_seconds, tmp_path):
    with (
        Postgres("-F") as postgres,
        Cluster(tmp_path, "--shards", "2", store=postgres.url(), binaries=[BINARY] * 2) as cluster,
    ):
        first, second = cluster.nodes
        jobs = Queue.create(sqs_client(second.url), "jobs", Partitions=2)
        for number in range(8):
            jobs.channel(f"tenant-{number}").send()
        page.goto(f"{first.url}/console#/queues/jobs")
        expect(row_names(page, "Channels")).to_have_count(8)
        complete(page, "Send", "Send", {"Body": "from the console", "Channel": "acme"})
        follow(page, "acme")
        expect(previews(page)).to_have_text(["from the console"])
        follow(page, "Settings")
        submit(page, "Save settings", {"Retention, in seconds": "3600"})  # Counted on both nodes.
        expect(page.get_by_role("status")).to_have_text("Saved the settings")
        complete(page, "Purge", "Purge")
        expect(page.get_by_role("status")).to_have_text("Purged jobs: 9 messages")

        follow(page, "Nodes")
        database = page.get_by_role("region", name="Database")
        expect(database).to_have_text("Database answering")
        postgres.stop()
        expect(database).to_contain_text("has not heard from the database")
        expect(page.locator(".badge.good")).to_have_count(0)
        postgres.start()
        skip_seconds(2)
        expect(page.get_by_text("serving")).to_have_count(2)
        expect(database).to_have_text("Database answering")

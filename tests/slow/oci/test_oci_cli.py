"""Every command under `oci queue`."""

import json
import subprocess

import pytest
from harness.oci_sdk import COMPARTMENT, client_environment
from harness.server import ROOT

ENVIRONMENT = ROOT / "build/slow/oci-cli"
WAIT = {"wait_for_state": "SUCCEEDED"}


@pytest.fixture
def oci(either_server, tmp_path):
    install = 'source scripts/lib/packages.sh && install_python_environment "$0" tests/slow/oci/requirements.txt'
    subprocess.run(["bash", "-ec", install, ENVIRONMENT], cwd=ROOT, check=True)
    environment = client_environment(either_server) | {"HOME": str(tmp_path)}  # Away from the user's ~/.oci.
    fixed = ["--endpoint", either_server.url, "--auth", "api_key", "--no-retry"]

    def run(command, status=0, **options):
        arguments = [ENVIRONMENT / "bin/oci", "queue", *command.split(), *fixed]
        for name, value in options.items():
            arguments += [f"--{name.replace('_', '-')}", value if isinstance(value, str) else json.dumps(value)]
        result = subprocess.run(arguments, env=environment, input="", capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stderr if status else json.loads(result.stdout or "{}").get("data")

    return run


def test_the_oci_cli(oci):
    created = oci(
        "queue-admin queue create",
        display_name="orders",
        compartment_id=COMPARTMENT,
        dlq_delivery_count=2,
        capabilities=[{"type": "CONSUMER_GROUPS"}],
        **WAIT,
    )
    queue = {"queue_id": created["resources"][0]["identifier"]}
    oci("queue-admin queue update --force", **queue, visibility_in_seconds=600, freeform_tags={"a": "1"}, **WAIT)
    oci("queue-admin queue change-compartment", **queue, compartment_id="moved", **WAIT)
    model = oci("queue-admin queue get", **queue)
    assert (model["visibility-in-seconds"], model["freeform-tags"]) == (600, {"a": "1"})
    [summary] = oci("queue-admin queue list --all", compartment_id="moved")["items"]
    assert summary["id"] == queue["queue_id"]

    work = oci("queue-admin consumer-group create", **queue, display_name="all", **WAIT)
    group = {"consumer_group_id": work["resources"][0]["identifier"]}
    oci("queue-admin consumer-group update --force", **group, filter=":urgent", **WAIT)
    assert oci("queue-admin consumer-group get", **group)["filter"] == ":urgent"
    listed = oci("queue-admin consumer-group-collection list-consumer-groups --all", **queue, page_size=1)
    assert [each["display-name"] for each in listed["items"]] == ["all", "Primary Consumer Group"]

    urgent = {"content": "héllo", "metadata": {"channelId": "acme", "customProperties": {"urgent": "yes"}}}
    assert len(oci("messages put-messages", **queue, messages=[urgent, {"content": "plain"}])["messages"]) == 2
    assert oci("channels list-channels --all", **queue)["items"] == ["acme"]
    [copy] = oci("messages get-messages", **queue, **group, limit=20)["messages"]
    assert (copy["content"], copy["metadata"]["channel-id"]) == ("héllo", "acme")
    oci("messages delete-message --force", **queue, **group, message_receipt=copy["receipt"])
    assert oci("messages get-stats", **queue, **group)["queue"]["size-in-bytes"] == 0

    [first] = oci("messages get-messages", **queue, channel_filter="acme")["messages"]
    released = oci("messages update-message", **queue, message_receipt=first["receipt"], visibility_in_seconds=0)
    assert released["id"] == first["id"]
    [second] = oci("messages get-messages", **queue, channel_filter="acme")["messages"]
    entries = [{"receipt": message["receipt"], "visibilityInSeconds": 0} for message in (first, second)]
    assert oci("messages update-messages", **queue, entries=entries)["client-failures"] == 1
    dead_letters = {"queue_id": f"{queue['queue_id']}-dlq"}
    [dead] = oci("messages get-messages", **dead_letters)["messages"]
    assert (
        oci("messages delete-messages", **dead_letters, entries=[{"receipt": dead["receipt"]}])["client-failures"] == 0
    )

    purge = {"work_request_id": oci("queue-admin queue purge", **queue, purge_type="BOTH", **WAIT)["id"]}
    assert oci("messages get-stats", **queue)["queue"]["visible-messages"] == 0
    assert oci("queue-admin work-request get", **purge)["operation-type"] == "PURGE_QUEUE"
    assert len(oci("queue-admin work-request-log list --all", **purge)["items"]) == 1
    assert oci("queue-admin work-request-error list", **purge)["items"] == []
    assert len(oci("queue-admin work-request list --all", compartment_id="moved", page_size=3)["items"]) == 4

    oci("queue-admin consumer-group delete --force", **group, **WAIT)
    oci("queue-admin queue delete --force", **queue, **WAIT)
    assert "NotAuthorizedOrNotFound" in oci("messages get-stats", status=1, **queue)

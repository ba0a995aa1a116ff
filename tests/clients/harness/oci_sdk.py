"""Oracle's unmodified SDK, pointed at a loopback server with a throw-away key and no retries."""

import contextlib
import http.client
import json
import os
import time
import uuid

import oci
import pytest
from oci.queue import QueueAdminClient, QueueClient, models

from harness.guarded import api_key, fingerprint, private_pem
from harness.polls import PROMPTLY

COMPARTMENT = "ocid1.compartment.oc1..tests"


def sdk_config(key_id="test"):
    return {
        "tenancy": "ocid1.tenancy.oc1..test",
        "user": "ocid1.user.oc1..test",
        "fingerprint": fingerprint(key_id),
        "key_content": private_pem(api_key(key_id)),
        "region": "us-ashburn-1",
    }


def client_environment(server):
    """The same identity for clients in other processes, in the variables that the oci CLI reads.

    The user's own OCI_ variables are dropped: OCI_CLI_USE_INSTANCE_METADATA_SERVICE, whatever its value, and
    OCI_CLI_AUTH can each send the CLI to the instance metadata service.
    """
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OCI_")}
    identity = {f"OCI_CLI_{name.upper()}": value for name, value in sdk_config().items()}
    return {**inherited, **identity, **server.trust, "ENDPOINT": server.url, "OCI_CLI_ENDPOINT": server.url}


def make_client(kind, endpoint, key_id="test"):
    return kind(
        sdk_config(key_id),
        service_endpoint=endpoint,
        retry_strategy=oci.retry.NoneRetryStrategy(),
        circuit_breaker_strategy=oci.circuit_breaker.NoCircuitBreakerStrategy(),
    )


@contextlib.contextmanager
def refused(status, code, mentioning=""):
    with pytest.raises(oci.exceptions.ServiceError) as caught:
        yield
    assert (caught.value.status, caught.value.code) == (status, code), caught.value.message
    assert mentioning in caught.value.message


def entry(content, channel=None, properties=None):
    metadata = models.MessageMetadata(channel_id=channel, custom_properties=properties)
    return models.PutMessagesDetailsEntry(content=content, metadata=metadata if channel or properties else None)


def eventually(read, expected, seconds=PROMPTLY):
    """For what follows a call without being part of it, such as a move to the dead-letter queue."""
    deadline = time.monotonic() + seconds
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert found == expected


class Oci:
    """Both of the SDK's clients for one server."""

    def __init__(self, server, key_id="test"):
        self.port = server.port
        self.admin = make_client(QueueAdminClient, server.url, key_id)
        self.client = make_client(QueueClient, server.url, key_id)
        for client in (self.admin, self.client):
            client.base_client.session.trust_env = False  # Else a variable's bundle would win.
            client.base_client.session.verify = server.certificate or True

    def start_creating(self, **details):
        """Returns the work request's id."""
        details = {"display_name": f"q-{uuid.uuid4().hex[:16]}", "compartment_id": COMPARTMENT, **details}
        return self.admin.create_queue(models.CreateQueueDetails(**details)).headers["opc-work-request-id"]

    def create_queue(self, **details):
        work = self.admin.get_work_request(self.start_creating(**details)).data
        return OciQueue(self, work.resources[0].identifier)

    def create_grouped_queue(self, **details):
        return self.create_queue(capabilities=[models.ConsumerGroupsCapabilityDetails()], **details)

    def find_queue(self, display_name):
        [summary] = self.admin.list_queues(display_name=display_name).data.items
        return OciQueue(self, summary.id)

    def raw(self, method, path, body=None):
        """For what no SDK would send. Returns the status and the decoded answer."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, f"/20210201/{path}", json.dumps(body) if isinstance(body, dict) else body)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")


class OciQueue:
    """A queue, or its dead letters, as one consumer group sees it."""

    def __init__(self, sdk, queue_id, group_id=None):
        self.sdk, self.admin, self.client, self.id = sdk, sdk.admin, sdk.client, queue_id
        self.group_id = group_id
        self.scope = {"consumer_group_id": group_id} if group_id else {}

    @property
    def dead_letters(self):
        return OciQueue(self.sdk, f"{self.id}-dlq", self.group_id)

    def model(self):
        return self.admin.get_queue(self.id).data

    def change(self, **details):
        return self.admin.update_queue(self.id, models.UpdateQueueDetails(**details))

    def purge(self, purge_type="NORMAL", **details):
        details = models.PurgeQueueDetails(purge_type=purge_type, **{**self.scope, **details})
        return self.admin.purge_queue(self.id, details)

    def add_group(self, display_name=None, **details):
        details = models.CreateConsumerGroupDetails(
            queue_id=self.id, display_name=display_name or uuid.uuid4().hex, **details
        )
        work = self.admin.get_work_request(self.admin.create_consumer_group(details).headers["opc-work-request-id"])
        return OciQueue(self.sdk, self.id, work.data.resources[0].identifier)

    def group_model(self):
        return self.admin.get_consumer_group(self.group_id or self.id).data

    def change_group(self, **details):
        return self.admin.update_consumer_group(self.group_id or self.id, models.UpdateConsumerGroupDetails(**details))

    def put(self, *entries):
        """Each is an entry(), or just its content."""
        messages = [entry(each) if isinstance(each, str) else each for each in entries]
        return self.client.put_messages(self.id, models.PutMessagesDetails(messages=messages)).data.messages

    def get(self, **query):
        return self.client.get_messages(self.id, **{"timeout_in_seconds": 0, **self.scope, **query}).data.messages

    def contents(self, **query):
        return [message.content for message in self.get(**query)]

    def delete(self, receipt):
        return self.client.delete_message(self.id, receipt, **self.scope)

    def update(self, receipt, seconds):
        details = models.UpdateMessageDetails(visibility_in_seconds=seconds)
        return self.client.update_message(self.id, receipt, details, **self.scope).data

    def stats(self, **query):
        return self.client.get_stats(self.id, **{**self.scope, **query}).data

    def counts(self, **query):
        """Visible, then in flight."""
        stats = self.stats(**query).queue
        return stats.visible_messages, stats.in_flight_messages

    def dead_count(self, **query):
        stats = self.stats(**query).dlq
        return stats.visible_messages + stats.in_flight_messages

    def channels(self, **query):
        return self.client.list_channels(self.id, **self.scope, **query).data.items

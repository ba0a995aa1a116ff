"""Oracle's unmodified SDK, pointed at a loopback server with a throw-away key and no retries."""

import contextlib
import functools
import http.client
import json
import uuid

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from oci.queue import QueueAdminClient, QueueClient, models

import oci

COMPARTMENT = "ocid1.compartment.oc1..tests"


@functools.cache
def sdk_config():
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        "tenancy": "ocid1.tenancy.oc1..test",
        "user": "ocid1.user.oc1..test",
        "fingerprint": ":".join(["00"] * 16),
        "key_content": key.decode(),
        "region": "us-ashburn-1",
    }


def make_client(kind, endpoint):
    return kind(
        sdk_config(),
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


class Oci:
    """Both of the SDK's clients for one server."""

    def __init__(self, server):
        self.port = server.port
        self.admin = make_client(QueueAdminClient, server.url)
        self.client = make_client(QueueClient, server.url)

    def start_creating(self, **details):
        """Returns the work request's id."""
        details = {"display_name": f"q-{uuid.uuid4().hex[:16]}", "compartment_id": COMPARTMENT, **details}
        return self.admin.create_queue(models.CreateQueueDetails(**details)).headers["opc-work-request-id"]

    def create_queue(self, **details):
        work = self.admin.get_work_request(self.start_creating(**details)).data
        return OciQueue(self, work.resources[0].identifier)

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
    def __init__(self, sdk, queue_id):
        self.admin, self.client, self.id = sdk.admin, sdk.client, queue_id

    def model(self):
        return self.admin.get_queue(self.id).data

    def put(self, *entries):
        """Each is an entry(), or just its content."""
        messages = [entry(each) if isinstance(each, str) else each for each in entries]
        return self.client.put_messages(self.id, models.PutMessagesDetails(messages=messages)).data.messages

    def get(self, **query):
        return self.client.get_messages(self.id, **{"timeout_in_seconds": 0, **query}).data.messages

    def contents(self, **query):
        return [message.content for message in self.get(**query)]

    def delete(self, receipt):
        return self.client.delete_message(self.id, receipt)

    def update(self, receipt, seconds):
        details = models.UpdateMessageDetails(visibility_in_seconds=seconds)
        return self.client.update_message(self.id, receipt, details).data

    def counts(self, **query):
        """Visible, then in flight."""
        stats = self.client.get_stats(self.id, **query).data.queue
        return stats.visible_messages, stats.in_flight_messages

    def channels(self, **query):
        return self.client.list_channels(self.id, **query).data.items

"""Keys that the server keeps in its catalog, and clients that sign with them."""

import http.client
import json
from urllib.parse import urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives.serialization import Encoding

from harness.admin import Admin
from harness.guarded import key_entry, master_key_line, public_key
from harness.polls import PROMPTLY, ParkedPoll
from harness.queues import Queue, wait_for
from harness.sdk import sqs_as
from harness.stomp_clients import BareStomp, frame


def master_key_flags(directory):
    (directory / "master.keys").write_text(master_key_line())
    return ["--master-key-file", str(directory / "master.keys")]


def key_flags(directory):
    """A master key, STOMP, and a config file whose one key is the administrator "test"."""
    (directory / "sluice.toml").write_text(key_entry("test", manage=["*"]))
    return [*master_key_flags(directory), "--config", str(directory / "sluice.toml"), "--stomp-listen", "127.0.0.1:0"]


def create_key(admin, key_id, expires="never", **grants):
    """Gives its id and secret. `Oci(server, key_id)` signs with it too."""
    pem = public_key(key_id, Encoding.PEM).decode()
    key = admin.call("POST", "/keys", {"id": key_id, "grants": grants, "expires": expires, "ociPublicKey": pem})
    return key["id"], key["secret"]


def key_states(admin):
    return {key["id"]: key["state"] for key in admin.get("/keys")["keys"] if key["source"] == "managed"}


def queue_as(server, key, name):
    return Queue(sqs_as(server, *key), name)


def subscriber(server, key, queue_id):
    client = BareStomp(server)
    client.connect(login=key[0], passcode=key[1])
    client.write(frame("SUBSCRIBE", destination=queue_id, id="s", ack="client-individual", receipt="r"))
    assert client.read().command == "RECEIPT"
    return client


def wait_for_polls(server, name, count):
    wait_for(lambda: Admin(server).get(f"/queues/{name}")["figures"]["parkedPolls"] == count)


class SignedPoll(ParkedPoll):
    """A 20 s ReceiveMessage. Follow it with wait_for_polls()."""

    def __init__(self, server, key, name):
        body = json.dumps({"QueueUrl": name, "WaitTimeSeconds": 20})
        headers = {"X-Amz-Target": "AmazonSQS.ReceiveMessage", "Content-Type": "application/x-amz-json-1.0"}
        request = AWSRequest("POST", f"{server.url}/", headers, body)
        SigV4Auth(Credentials(*key), "sqs", "us-east-1").add_auth(request)
        self.connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=PROMPTLY)
        self.connection.request("POST", "/", body, dict(request.headers))

    def complaint(self):
        status, output = self.answer()
        assert status == 403, output
        return output["message"]

"""Making keys, and changing keys and certificates under a running server."""

import http.client
import ssl
import subprocess
import tomllib
from contextlib import closing

import pytest
from harness.guarded import KEYS, SECRET, write_certificate
from harness.oci_sdk import Oci, sdk_config
from harness.queues import Queue, bodies, refused
from harness.sdk import sqs_as
from harness.server import BINARY, Server
from harness.stomp_clients import BareStomp, frame
from oci.queue import QueueAdminClient


def sluice(directory, *arguments):
    return subprocess.run([BINARY, *arguments], cwd=directory, capture_output=True, text=True, timeout=60)


def test_keygen_makes_keys_that_the_server_and_the_sdks_take(tmp_path):
    made = sluice(tmp_path, "keygen", "--oci-private-key", "api.pem").stdout
    made += sluice(tmp_path, "keygen", "--id", "shop", "--send", "orders", "eu-*").stdout
    (tmp_path / "sluice.toml").write_text(made, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "master.keys").write_text(sluice(tmp_path, "keygen", "--master").stdout)
    admin, shop = tomllib.loads(made)["keys"]
    assert (tmp_path / "api.pem").stat().st_mode & 0o777 == 0o600
    assert "File exists" in sluice(tmp_path, "keygen", "--oci-private-key", "api.pem").stderr

    with Server(tmp_path, "--config", "sluice.toml", "--master-key-file", "master.keys") as server:
        orders = Queue.create(sqs_as(server, admin["id"], admin["secret"]), "orders")
        Queue(sqs_as(server, "shop", shop["secret"]), orders.url).send("paid")
        assert bodies(orders.receive()) == ["paid"]
        identity = {"key_content": (tmp_path / "api.pem").read_text(), "fingerprint": made.split("print=")[1][:47]}
        assert len(QueueAdminClient(sdk_config() | identity, service_endpoint=server.url).list_queues().data.items) == 1


def test_a_master_key_may_be_named_as_kms_would_and_a_key_may_not(tmp_path):
    assert sluice(tmp_path, "keygen", "--master", "--id", "alias/payments").stdout.startswith("alias/payments ")
    for flags in (["--id", "alias/payments"], ["--master", "--id", "a b"]):
        assert sluice(tmp_path, "keygen", *flags).returncode == 2


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[[keys]]\nid = "a"\nsecret = "too-short"', "sluice.toml:3: secret: give 16 to 256"),
        (f'[[keys]]\nsecret = "{SECRET}"', "sluice.toml:1: keys: each needs an id"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\nsend = "orders"', "sluice.toml:4: send: give a list"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\nsend = ["a~b*c"]', "a * may come only at the end"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\nview = ["a~"]', "view: after the ~ give a channel"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\nsend = ["~b"]', "send: give a queue's name"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\nsend = {["a~b"] * 101}', "at most 100 grants on channels"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\nmemory = true', "go above the first [[keys]]"),
        (f'[[keys]]\nid = "a"\nsecret = "{SECRET}"\n' * 2, "sluice.toml:4: keys: another key has this id"),
        (f'[[keys]]\nid = "a"\nsecret = {SECRET}', "sluice.toml:3: "),
        ('[[keys]]\nid = "a"\noci_public_key = "x"', "sluice.toml:3: oci_public_key: "),
        ('[keys]\nid = "a"', "head each one with [[keys]]"),
        ('tls_cert = "cert.pem"', "--tls-cert and --tls-key go together"),
        ('tls_cert = "none.pem"\ntls_key = "none.pem"', "cannot use none.pem: No such file"),
        ('master_key_file = "sluice.toml"', "sluice.toml:1: give a name, a space and 32 bytes"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_shown(tmp_path, text, complaint):
    (tmp_path / "sluice.toml").write_text(text)
    result = sluice(tmp_path, "serve", "--listen", "127.0.0.1:0", "--config", "sluice.toml")
    assert result.returncode == 1 and complaint in result.stderr
    assert SECRET not in result.stderr and "too-short" not in result.stderr
    assert not (tmp_path / "sluice-data").exists()


def test_sighup_adds_and_withdraws_keys_even_on_open_connections(own_guarded, own_jobs):
    subscriber = BareStomp(own_guarded)
    subscriber.connect(login="receiver", passcode=SECRET)
    queue_id = Oci(own_guarded).find_queue("ours-jobs").id
    subscriber.write(frame("SUBSCRIBE", destination=queue_id, id="s", ack="client-individual", receipt="r"))
    assert subscriber.read().command == "RECEIPT"
    sender = Queue(sqs_as(own_guarded, "sender"), own_jobs.url)
    sender.counts()

    own_guarded.write_keys({"test": KEYS["test"], "newcomer": {"send": ["ours-jobs"]}})
    assert "Reloaded" in own_guarded.reload()
    with refused("InvalidClientTokenId", status=403):
        sender.send()
    Queue(sqs_as(own_guarded, "newcomer"), own_jobs.url).send()
    assert "The login must be" in subscriber.complaint()


@pytest.mark.parametrize("text", ["", "[[keys"])
def test_a_reload_that_fails_keeps_the_keys(own_guarded, own_jobs, text):
    (own_guarded.directory / "sluice.toml").write_text(text)
    assert "Nothing was reloaded" in own_guarded.reload()
    own_jobs.send()
    with refused("InvalidClientTokenId", status=403):
        sqs_as(own_guarded, "nobody").list_queues()


def test_sighup_renews_the_certificate_and_keeps_connections(own_guarded):
    def health(connection):
        connection.request("GET", "/healthz")
        return connection.getresponse().read()

    def connect(context):
        return closing(http.client.HTTPSConnection("127.0.0.1", own_guarded.port, context=context))

    old = own_guarded.tls()
    with connect(old) as earlier:
        health(earlier)
        write_certificate(own_guarded.directory)
        own_guarded.reload()
        with connect(own_guarded.tls()) as later:
            assert health(earlier) == health(later) == b"ok\n"
    with connect(old) as outdated, pytest.raises(ssl.SSLCertVerificationError):
        health(outdated)


def test_plain_http_to_a_tls_port_is_told_why(guarded):
    with closing(http.client.HTTPConnection("127.0.0.1", guarded.port)) as connection:
        connection.request("GET", "/healthz")
        assert b"https://" in connection.getresponse().read()


def test_neither_secrets_nor_bodies_reach_the_log(own_guarded, own_jobs):
    own_jobs.send("a-private-body")
    with refused("SignatureDoesNotMatch", status=403):
        Queue(sqs_as(own_guarded, "test", "a-mistyped-secret"), own_jobs.url).send("a-private-body")
    own_guarded.reload()
    own_guarded.stop()
    for private in (SECRET, "a-private-body", "a-mistyped-secret", own_guarded.master_keys.read_text().split()[1]):
        assert private not in own_guarded.output


def test_the_log_says_what_protects_the_server(guarded, tmp_path):
    assert "Keys are on, encryption is on" in guarded.output
    (tmp_path / "sluice.toml").touch()
    with Server(tmp_path) as forgetful:
        assert "Keys are off, encryption is off" in forgetful.output
        assert "sluice.toml is read only with --config" in forgetful.output

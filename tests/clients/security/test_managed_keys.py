"""Creating, listing and revoking the keys that the server keeps in its catalog."""

import tomllib

import pytest
from cryptography.hazmat.primitives.serialization import Encoding
from harness import oci_sdk
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.guarded import KEYS, api_key, fingerprint, private_pem, public_key
from harness.managed_keys import create_key, key_flags, key_states, master_key_flags, queue_as, subscriber
from harness.oci_sdk import Oci, sdk_config
from harness.queues import Queue, bodies, refused, wait_for
from harness.sdk import sqs_as
from harness.server import Server
from oci.queue import QueueAdminClient


def test_a_key_has_its_grants_in_every_api(own_guarded, own_jobs):
    key = create_key(Admin(own_guarded), "shop", send=["ours-jobs"], receive=["ours-*"])
    theirs = Queue.create(sqs_as(own_guarded), "theirs-jobs")
    queue_as(own_guarded, key, "ours-jobs").send("by SQS")
    assert own_jobs.receive_one()["Attributes"]["SenderId"] == "shop"
    with refused("AccessDenied", status=403):
        Queue(sqs_as(own_guarded, *key), theirs.url).send()

    jobs = Oci(own_guarded, "shop").find_queue("ours-jobs")
    jobs.put("by OCI")
    assert subscriber(own_guarded, key, jobs.id).read().body == b"by OCI"
    with oci_sdk.refused(404, "NotAuthorizedOrNotFound"):
        jobs.purge()
    with pytest.raises(AdminError, match="403 AccessDenied"):
        create_key(Admin(own_guarded, *key), "accomplice", manage=["*"])


def test_the_commands_create_list_and_revoke(tmp_path):
    with Server(tmp_path, *key_flags(tmp_path)) as server:
        sluice = Sluice(server)
        orders = Queue.create(sqs_as(server), "orders")
        flags = ["--id", "shop", "--send", "orders", "eu-*", "--expires", "90d"]
        made = tomllib.loads(sluice("keys", "create", *flags, "--oci-private-key", tmp_path / "api.pem"))
        as_shop = Sluice(server, AWS_ACCESS_KEY_ID="shop", AWS_SECRET_ACCESS_KEY=made["secret"])
        as_shop("send", "orders", "paid")
        assert bodies(orders.receive()) == ["paid"]
        identity = {"key_content": (tmp_path / "api.pem").read_text(), "fingerprint": made["fingerprint"]}
        assert len(QueueAdminClient(sdk_config() | identity, service_endpoint=server.url).list_queues().data.items) == 1

        shop, test = sluice.json("keys", "list")
        assert (shop["grants"], test["source"]) == ({"send": ["orders", "eu-*"]}, "config")
        assert shop["expiresAt"] - shop["createdAt"] == 90 * 86_400_000
        assert [row[:3] for row in sluice.table("keys", "list", "sh")] == [["shop", "managed", "active"]]
        assert "not authorized" in as_shop("keys", "list", status=1)

        assert "already a key shop" in sluice("keys", "create", *flags, "--oci-private-key", tmp_path / "b", status=1)
        assert not (tmp_path / "b").exists()
        assert "api.pem: " in sluice("keys", "create", "--oci-public-key", tmp_path / "api.pem", status=1)
        assert "--expires: give a duration" in sluice("keys", "create", "--expires", "soon", status=2)
        assert "in the config file" in sluice("keys", "revoke", "test", status=1)
        assert sluice("keys", "revoke", "shop") == "Revoked shop\n"
        assert "There is no key shop" in sluice("keys", "revoke", "shop", status=1)
        as_shop("send", "orders", "late", status=1)
        assert "The key shop was revoked by test" in server.output and made["secret"] not in server.output


@pytest.mark.parametrize(
    ("text", "millis"),
    [("2099-01-31", 4073500800000), ("2099-01-31T18:00Z", 4073565600000), ("2099-01-31 19:00:00+01:00", 4073565600000)],
)
def test_an_expiry_may_be_a_date_or_a_time(guarded, text, millis):
    assert Admin(guarded).call("POST", "/keys", {"expires": text})["expiresAt"] == millis


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ([], "must be a JSON object"),
        ({"id": "a b"}, "id: give 1 to 128"),
        ({"id": "x" * 129}, "id: give 1 to 128"),
        ({"id": ".."}, "id: give more than periods"),
        ({"id": 7}, "id: give a string"),
        ({"id": "sender"}, "409 .* config file has this id"),
        ({"ociPublicKey": public_key("sender", Encoding.PEM).decode()}, "409 .* this OCI key"),
        ({"ociPublicKey": private_pem(api_key("sender"))}, "ociPublicKey: "),
        ({"secret": "one-of-my-own-choosing"}, "secret: a key has only"),
        ({"account": "12"}, "account: give 12 digits"),
        ({"grants": {"fly": ["*"]}}, "no grant to fly"),
        ({"grants": {"send": "orders"}}, "give a list for send"),
        ({"grants": {"send": ["a b"]}}, "send a b: give"),
        ({"grants": {"send": ["q"] * 101}}, "at most 100 grants"),
        ({"grants": {"send": ["q" * 513]}}, "at most 512 bytes"),
        ({"expires": "2001-01-01"}, "in the future"),
        ({"expires": "0s"}, "in the future"),
        ({"expires": "4000000000y"}, "within 100 years"),
        ({"expires": "2099-02-30"}, "give a duration"),
        ({"expires": "90"}, "give a duration"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_and_creates_nothing(guarded, key, complaint):
    admin = Admin(guarded)
    before = key_states(admin)
    with pytest.raises(AdminError, match=complaint) as refusal:
        admin.call("POST", "/keys", key)
    assert "MII" not in str(refusal.value)
    assert key_states(admin) == before


def test_a_listing_comes_in_pages_without_secrets(own_guarded):
    admin = Admin(own_guarded)
    secrets = [admin.call("POST", "/keys", {"id": f"s{index}"})["secret"] for index in range(5)]
    pages = [admin.get("/keys", limit=4)]
    while "next" in pages[-1]:
        pages.append(admin.get("/keys", limit=4, after=pages[-1]["next"]))
    assert [key["id"] for page in pages for key in page["keys"]] == sorted([*KEYS, "s0", "s1", "s2", "s3", "s4"])
    assert not [secret for secret in secrets if secret in str(pages)]


def test_a_secret_is_never_stored_without_a_master_key(own_server):
    assert "--master-key-file" in Sluice(own_server)("keys", "create", status=1)
    assert Admin(own_server, None).get("/keys") == {"keys": []}


def test_an_anonymous_server_takes_no_key(tmp_path):
    with Server(tmp_path, *master_key_flags(tmp_path), "--allow-anonymous") as server:
        assert "--allow-anonymous" in Sluice(server)("keys", "create", status=1)


def test_the_first_key_closes_the_server_and_the_last_administrator_stays(tmp_path):
    with Server(tmp_path, *master_key_flags(tmp_path)) as server:
        anyone = Admin(server, None)
        for lesser in ({"send": ["*"]}, {"manage": ["*"], "expires": "1d"}):
            with pytest.raises(AdminError, match=r"409 .* must be an administrator's"):
                create_key(anyone, "first", **lesser)
        root = Admin(server, *create_key(anyone, "root", manage=["*"]))
        with pytest.raises(AdminError, match="MissingAuthenticationToken"):
            anyone.get("/queues")

        create_key(root, "brief", expires="1d", manage=["*"])
        with pytest.raises(AdminError, match=r"409 .* no administrator would remain"):
            root.call("DELETE", "/keys/root")
        heir = Admin(server, *create_key(root, "heir", manage=["*"]))
        root.call("DELETE", "/keys/root")
        server.crash_and_restart()
        assert "Keys are on" in server.output
        assert key_states(heir) == {"brief": "active", "heir": "active"}


def test_the_config_file_may_lose_its_keys_once_a_managed_administrator_exists(own_guarded):
    create_key(Admin(own_guarded), "shop", send=["*"])
    own_guarded.write_keys({})
    assert "no managed key is an administrator's" in own_guarded.reload()
    root = create_key(Admin(own_guarded), "root", manage=["*"])
    assert "Reloaded" in own_guarded.reload()
    assert [key["id"] for key in Admin(own_guarded, *root).get("/keys")["keys"]] == ["root", "shop"]
    with pytest.raises(AdminError, match="InvalidClientTokenId"):
        Admin(own_guarded).get("/keys")


def test_the_log_says_when_no_administrator_is_left(own_guarded):
    create_key(Admin(own_guarded), "shop", send=["*"])
    own_guarded.write_keys({})
    own_guarded.crash_and_restart()
    assert "No lasting key can manage the managed keys" in own_guarded.output
    with pytest.raises(AdminError, match="MissingAuthenticationToken"):
        Admin(own_guarded, None).get("/keys")


def test_the_config_file_overrides_a_managed_key_only_at_a_start(own_guarded, own_jobs):
    key = create_key(Admin(own_guarded), "shop", send=["*"])
    own_guarded.write_keys(KEYS | {"shop": {"receive": ["*"]}})
    assert "Nothing was reloaded" in own_guarded.reload()
    own_guarded.crash_and_restart()
    assert "The managed key shop does not work" in own_guarded.output
    assert key_states(Admin(own_guarded)) == {"shop": "overridden"}
    with refused("SignatureDoesNotMatch", status=403):
        queue_as(own_guarded, key, "ours-jobs").send()


def test_an_expired_key_gives_up_its_id_and_its_old_secret_stays_dead(own_guarded, own_jobs):
    admin = Admin(own_guarded)
    old = create_key(admin, "shop", expires="1s", send=["*"])
    wait_for(lambda: key_states(admin) == {"shop": "expired"})
    queue_as(own_guarded, create_key(admin, "shop", send=["*"]), "ours-jobs").send()
    with refused("SignatureDoesNotMatch", status=403):
        queue_as(own_guarded, old, "ours-jobs").send()
    [listed] = admin.get("/keys", search="shop")["keys"]
    assert listed["ociFingerprint"] == fingerprint("shop")


def test_a_policy_names_a_managed_key(own_guarded, own_jobs):
    own_jobs.set(Policy='{"Statement": {"Effect": "Deny", "Principal": {"AWS": "shop"}, "Action": "sqs:SendMessage"}}')
    admin = Admin(own_guarded)
    assert "names none of the server's keys" in str(admin.get("/queues/ours-jobs")["policyWarnings"])
    key = create_key(admin, "shop", send=["*"])
    assert "names none" not in str(admin.get("/queues/ours-jobs")["policyWarnings"])
    with refused("AccessDenied", "policy denies", status=403):
        queue_as(own_guarded, key, "ours-jobs").send()


def test_keys_stop_at_the_memory_bound_and_revoking_makes_room(tmp_path):
    with Server(tmp_path, *key_flags(tmp_path), "--memory-bytes", "128MiB", "--threads", "1") as server:
        admin = Admin(server)
        large = {"grants": {"send": [f"{index:02}" + "q" * 500 for index in range(100)]}}
        made = []
        with pytest.raises(AdminError, match=r"503 .*memory"):
            for _ in range(1000):
                made.append(admin.call("POST", "/keys", large)["id"])
        admin.call("DELETE", f"/keys/{made[0]}")
        assert admin.call("POST", "/keys", large)["state"] == "active"

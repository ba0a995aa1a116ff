from harness.admin import Admin
from harness.console import complete, expect_mistake, follow, press, row_names, submit
from harness.guarded import SECRET
from harness.managed_keys import key_flags, master_key_flags, queue_as
from harness.queues import Queue, refused
from harness.sdk import sqs_as
from harness.server import Server
from playwright.sync_api import expect


def shown_secret(page):
    return page.get_by_role("region", name="New key").locator("code").inner_text()


def test_a_key_is_created_and_revoked(page, tmp_path):
    with Server(tmp_path, *key_flags(tmp_path)) as server:
        Queue.create(sqs_as(server), "orders")
        page.goto(f"{server.url}/console")
        submit(page, "Sign in", {"Key id": "test", "Secret": SECRET})
        follow(page, "Keys")
        press(page, "Create key")
        dialog = page.get_by_role("dialog")
        submit(dialog, "Create", {"Id": "shop", "Send": "orders\n eu-* \n", "Expires": "<b>soon</b>"})
        expect_mistake(dialog, "Expires", "Give a duration")
        submit(dialog, "Create", {"Expires": "90d", "View": "two words"})
        expect_mistake(dialog, "View", "two words: Give a queue's name")
        submit(dialog, "Create", {"View": "jobs~acme/*"})
        orders = queue_as(server, ("shop", shown_secret(page)), "orders")
        orders.send()
        expect(row_names(page, "Keys")).to_have_text(["shop", "test"])
        expect(page.get_by_role("row").filter(has_text="shop")).to_contain_text("send orders, eu-*")
        expect(page.get_by_role("row").filter(has_text="shop")).to_contain_text("view jobs~acme/*")
        press(page, "Done")
        expect(page.get_by_role("region", name="New key")).to_have_count(0)

        page.get_by_label("Find a key").fill("SH")
        expect(row_names(page, "Keys")).to_have_text(["shop"])
        complete(page, "Revoke", "Revoke")
        page.get_by_label("Find a key").fill("Te")
        expect(row_names(page, "Keys")).to_have_text(["test"])
        with refused("InvalidClientTokenId", status=403):
            orders.send()


def test_whoever_creates_the_first_key_is_signed_in_with_it(page, tmp_path):
    with Server(tmp_path, *master_key_flags(tmp_path)) as server:
        page.goto(f"{server.url}/console#/keys")
        expect(page.get_by_text("No keys yet")).to_be_visible()
        complete(page, "Create key", "Create", {"Id": "root", "Manage": "*"})
        expect(page.get_by_role("button", name="Sign out root")).to_be_visible()
        expect(row_names(page, "Keys")).to_have_text(["root"])
        assert Admin(server, "root", shown_secret(page)).get("/server")["administrator"]

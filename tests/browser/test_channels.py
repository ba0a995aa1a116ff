import pytest
from harness.console import complete, follow, press, row_names, submit
from harness.queues import Queue
from playwright.sync_api import expect


@pytest.fixture
def tenants(orders):
    orders.channel("early").send()
    orders.channel("noisy").send_all(range(30))
    orders.channel("busy").send_all(range(5))
    return orders


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.and_(page.locator(":focus")).count():
            return
    pytest.fail(f"The keyboard does not reach {target}")


def test_channels_are_ranked_three_ways(page, visit, tenants):
    visit("queues/orders")
    names = row_names(page, "Channels")
    expect(names).to_have_text(["noisy", "busy", "early"])
    press(page, "Wait")
    expect(names.first).to_have_text("early")
    tenants.delete(tenants.channel("busy").receive_one())
    press(page, "Consumers' time")
    expect(names.first).to_have_text("busy")
    page.get_by_label("Ids that start with").fill("n")
    expect(names).to_have_text(["noisy"])
    page.reload()
    expect(names).to_have_text(["noisy"])
    expect(page.get_by_role("button", name="Consumers' time")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Ids that start with").fill("N")
    expect(page.get_by_text("No channel matches")).to_be_visible()


def test_rows_hold_still_under_the_pointer_while_their_figures_change(page, skip_seconds, visit, tenants):
    visit("queues/orders")
    names = row_names(page, "Channels")
    page.get_by_role("button", name="Set rule on busy").hover()
    tenants.channel("newcomer").send_all(range(10))
    tenants.sqs.purge_queue(QueueUrl="orders~noisy")
    tenants.channel("early").send_all(range(8))
    skip_seconds(2)
    expect(page.get_by_role("row", name="early").get_by_role("cell").first).to_have_text("9")
    expect(names).to_have_text(["noisy", "busy", "early"])
    expect(page.get_by_text("Rows hold still")).to_be_visible()
    page.mouse.move(0, 0)
    expect(names).to_have_text(["newcomer", "early", "busy"])


def test_a_partitioned_queue_lists_no_channel_once(page, visit, sqs):
    jobs = Queue.create(sqs, "jobs", Partitions=4)
    for _ in range(12):
        jobs.send()
    visit("queues/jobs")
    expect(row_names(page, "Channels")).to_have_text(["no channel"])
    expect(page.get_by_role("row", name="no channel").get_by_role("cell").first).to_have_text("12")


def test_the_noisy_tenant_is_capped_by_keyboard_alone(page, visit, tenants):
    visit()
    tab_to(page, page.get_by_role("link", name="orders"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("button", name="Set rule on noisy"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Most in flight")).to_be_focused()
    page.keyboard.type("2\n")
    expect(row_names(page, "Channels").first).to_have_text("noisy ≤ 2 in flight")
    assert len(tenants.channel("noisy").receive()) == 2

    tenants.channel("busy").send_all(range(40))
    expect(row_names(page, "Channels").first).to_have_text("busy")
    expect(page.get_by_role("table", name="Channels").get_by_label("Edit rule on noisy")).to_be_focused()


def test_a_prefix_rule_is_added_changed_and_removed(page, visit, tenants):
    visit("queues/orders")
    complete(page, "Add rule", "Save rule", {"Channel or prefix": "no*", "Most receives/s": "5"})
    expect(row_names(page, "Channels").first).to_have_text("noisy ≤ 5/s (no*)")

    press(page, "Edit rule on no*")
    page.get_by_label("Delivery").select_option("Paused")
    submit(page, "Save rule", {"Weight": "0"})
    expect(page.get_by_role("alert")).to_contain_text("from 1 to 1000")
    submit(page, "Save rule", {"Weight": ""})
    expect(row_names(page, "Channels").first).to_have_text("noisy paused, ≤ 5/s (no*)")
    assert tenants.channel("noisy").receive() == []

    press(page, "Edit rule on no*")
    press(page, "Remove rule")
    expect(page.get_by_text("No rules")).to_be_visible()
    assert tenants.channel("noisy").receive()


def test_a_tree_opens_branch_by_branch_and_takes_rules(page, visit, orders):
    for channel, count in {"free/a/1": 3, "free/a/2": 2, "free/b": 4, "paid/c": 2}.items():
        orders.send_all(range(count), MessageGroupId=channel)
    visit("queues/orders/settings")
    submit(page, "Save settings", {"Channel separator": "/"})
    expect(page.get_by_text("Saved the settings")).to_be_visible()
    orders.delete(orders.channel("paid/c").receive_one())
    follow(page, "Overview")
    names = row_names(page, "Channels")
    expect(names).to_have_text(["free/ (3)", "paid/ (1)"])
    expect(page.get_by_role("row", name="free/ (3)").get_by_role("cell").first).to_have_text("9")
    expect(page.get_by_role("row", name="paid/ (1)")).to_contain_text("100%")

    press(page, "free/")
    press(page, "free/a/")
    expect(names).to_have_text(["free/ (3)", "free/a/ (2)", "free/a/1", "free/a/2", "free/b", "paid/ (1)"])
    press(page, "Set rule on free/a/")
    submit(page, "Save rule", {"Most in flight": "1", "Priority, 0 to 9": "3"})
    expect(names.nth(1)).to_have_text("free/a/ (2) ≤ 1 in flight, priority 3")
    assert len(orders.channel("free/a/*").receive()) == 1

    press(page, "free/")
    expect(names).to_have_text(["free/ (3)", "paid/ (1)"])
    press(page, "Wait")
    expect(names).to_have_text(["free/a/1", "free/a/2", "free/b", "paid/c"])


def test_nothing_overflows_a_phone(page, visit, sqs):
    name = "w" * 80
    sqs.send_message(QueueUrl=sqs.create_queue(QueueName=name)["QueueUrl"] + "~" + "W" * 256, MessageBody="W" * 999)
    page.set_viewport_size({"width": 360, "height": 740})

    def check(landmark):
        expect(landmark).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    visit()
    check(row_names(page, "Queues"))
    follow(page, name)
    page.get_by_role("button", name="Set rule").click()
    check(page.get_by_label("Weight"))
    follow(page, "Messages")
    page.locator(".message summary").click()
    check(page.locator("pre"))
    follow(page, "Settings")
    check(page.get_by_role("button", name="Save settings"))


def test_the_theme_follows_the_system_until_one_is_chosen(page, visit):
    root = page.locator("html")
    page.emulate_media(color_scheme="dark")
    visit()
    expect(root).to_have_css("color-scheme", "dark")
    press(page, "Use the light theme")
    page.reload()
    expect(page.get_by_role("button", name="Use the dark theme")).to_be_visible()
    expect(root).not_to_have_css("color-scheme", "dark")

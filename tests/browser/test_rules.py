"""Saving a rule changes what the user changed, and nothing else."""

from harness.console import press, row_names, submit
from harness.queues import bodies
from playwright.sync_api import expect

LIMITS = ("MaxInFlight", "Weight", "Paused")


def save(page, selector, fields=None):
    submit(page, "Save rule", fields)
    expect(page.get_by_role("status")).to_contain_text(f"Saved the rule on {selector}")


def edit(page, table, button):
    press(page.get_by_role("table", name=table), button)


def test_adding_a_rule_opens_the_one_that_is_there_or_starts_from_the_inherited(page, visit, orders):
    orders.channel("acme").set(MaxInFlight=2)
    orders.channel("trial-*").set(MaxInFlight=1)
    visit("queues/orders")
    press(page, "Add rule")
    page.get_by_label("Channel or prefix").fill("acme ")
    expect(page.get_by_role("dialog")).to_contain_text("acme has a rule already")
    expect(page.get_by_label("Most in flight")).to_have_value("2")
    save(page, "acme", {"Weight": "3"})
    assert orders.channel("acme").attributes(*LIMITS) == {"MaxInFlight": "2", "Weight": "3"}

    press(page, "Add rule")
    save(page, "trial-7", {"Weight": "4", "Channel or prefix": "trial-7"})
    assert orders.channel("trial-7").attributes(*LIMITS) == {"MaxInFlight": "1", "Weight": "4"}

    page.get_by_label("Find a rule").fill("TRIAL")
    expect(row_names(page, "Rules")).to_have_text(["trial-7", "trial-*"])
    page.reload()
    expect(row_names(page, "Rules")).to_have_count(2)


def test_a_pause_from_elsewhere_outlasts_an_open_editor(page, visit, orders):
    acme = orders.channel("acme")
    acme.send()
    acme.set(MaxInFlight=2)
    visit("queues/orders")
    edit(page, "Channels", "Edit rule on acme")
    page.get_by_label("Weight").fill("3")
    acme.set(Paused="true")
    save(page, "acme")
    assert acme.attributes(*LIMITS) == {"MaxInFlight": "2", "Weight": "3", "Paused": "true"}


def test_one_channel_is_freed_from_a_prefix_but_not_from_a_paused_branch(page, visit, orders):
    orders.set(ChannelSeparator="/")
    for channel in ("trial-1", "trial-2", "capped", "free/a"):
        orders.channel(channel).send(channel)
    for selector in ("trial-*", "free/", "free/*"):
        orders.channel(selector).set(Paused="true")
    orders.channel("c*").set(MaxInFlight=1)
    visit("queues/orders?open=free/")
    for channel in ("trial-1", "free/a"):
        edit(page, "Channels", f"Set rule on {channel}")
        expect(page.get_by_label("Delivery")).to_have_value("true")
        page.get_by_label("Delivery").select_option("Running")
        expect(page.get_by_text("The branch free/ is paused")).to_have_count(int(channel == "free/a"))
        save(page, channel)
    expect(page.get_by_role("status")).to_contain_text("It stays paused by the branch free/")
    expect(row_names(page, "Channels").filter(has_text="free/a")).to_contain_text("paused by free/")
    assert sorted(bodies(orders.receive())) == ["capped", "trial-1"]

    edit(page, "Channels", "Set rule on capped")
    save(page, "capped", {"Most in flight": ""})
    orders.channel("capped").send("second")
    assert bodies(orders.receive()) == ["second"]

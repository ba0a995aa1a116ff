from urllib.parse import parse_qs, urlsplit

from harness.console import press
from playwright.sync_api import expect


def test_the_charts_start_from_the_servers_history_of_the_chosen_span(page, visit, orders):
    def with_a_past(route):
        """The real answer, after samples whose depth is the span's minutes."""
        history = route.fetch().json()
        minutes = int(parse_qs(urlsplit(route.request.url).query)["minutes"][0])
        blank = dict.fromkeys(["inFlight", "delayed", "oldestAgeMillis", "sent", "received", "deleted"], 0)
        times = range(history["now"] - minutes * 60_000, history["now"] - 60_000, history["stepMillis"])
        past = [{**blank, "emptyReceives": 0, "ready": minutes, "at": at} for at in times]
        route.fulfill(json={**history, "samples": past + history["samples"]})

    def expect_depth_halfway(depth):
        chart.locator(".u-over").hover()
        expect(chart).to_contain_text(f"Ready{depth}In flight")

    orders.send_all("abc")
    visit("queues/orders")
    expect(page.get_by_text("The history starts at")).to_be_visible()

    page.route("**/history?*", with_a_past)
    page.reload()
    chart = page.get_by_role("figure", name="Depth")
    expect(chart).to_contain_text("Ready3In flight")
    expect_depth_halfway(15)
    press(page, "6 hours")
    expect_depth_halfway(360)
    expect(page.get_by_text("The history starts at")).to_have_count(0)
    page.unroute_all(behavior="wait")

"""A body is readable, exact and quick, whatever it holds."""

from harness.console import press, previews
from playwright.sync_api import expect


def pasted(page):
    press(page, "Send")
    body = page.get_by_label("Body", exact=True).and_(page.locator("textarea"))
    body.press("Control+V")
    return body


def test_json_is_indented_without_changing_a_token_and_copied_as_sent(page, server, orders):
    sent = '{"id":12345678901234567890,"id":1.0,"note":"a,{b}: \\u0041\\"","none":[ ],"list":[true]}'
    orders.send(sent)
    page.goto(f"http://remote.test:{server.port}/console#/queues/orders/messages")  # Which has no navigator.clipboard.
    previews(page).click()
    shown = page.locator("pre")
    assert shown.text_content().splitlines() == [
        "{",
        '  "id": 12345678901234567890,',
        '  "id": 1.0,',
        '  "note": "a,{b}: \\u0041\\"",',
        '  "none": [],',
        '  "list": [',
        "    true",
        "  ]",
        "}",
    ]
    press(page, "Copy")
    press(page, "As sent")
    expect(shown).to_have_text(sent)
    expect(pasted(page)).to_have_value(sent)


def test_a_character_that_would_reorder_text_is_shown_by_its_number(page, visit, orders):
    trick = "invoice\u202efdp.exe"
    orders.channel(trick).send(trick, MessageAttributes={"file": {"DataType": "String", "StringValue": trick}})
    visit("queues/orders/messages")
    previews(page).click()
    expect(page.locator("pre")).to_have_text("invoiceU+202Efdp.exe")
    assert "\u202e" not in page.get_by_role("main").text_content()
    press(page, "Copy")
    expect(pasted(page)).to_have_value(trick)


def test_a_mebibyte_is_shown_a_part_at_a_time(page, visit, orders):
    orders.send("漢" * 9_999 + "😀" + "字" * 339_000)
    visit("queues/orders/messages")
    previews(page).click()
    expect(page.get_by_text("Part 1 of 35")).to_be_visible()
    assert page.locator("pre").text_content() == "漢" * 9_999 + "😀"
    press(page, "Next part")
    expect(page.get_by_text("Part 2 of 35")).to_be_visible()
    assert page.locator("pre").text_content() == "字" * 9_999

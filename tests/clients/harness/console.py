"""Finds the console's parts as a person would, by their roles and labels."""

import re

from playwright.sync_api import expect


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def submit(scope, verb, fields=None):
    for label, value in (fields or {}).items():
        scope.get_by_label(label, exact=True).fill(value)
    press(scope, verb)


def complete(page, opener, verb, fields=None):
    """Opens a dialog, fills it in, and expects it to be accepted."""
    press(page, opener)
    submit(page.get_by_role("dialog"), verb, fields)
    expect(page.get_by_role("dialog")).to_have_count(0)


def expect_mistake(scope, label, text):
    """The text is shown beside that field."""
    field = scope.get_by_label(label, exact=True)
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field).to_have_accessible_description(re.compile(re.escape(text).replace("/", r"\/")))


def row_names(page, table):
    return page.get_by_role("table", name=table).get_by_role("rowheader")


def tile(page, label):
    return page.locator(".tiles div").filter(has_text=label).locator("dd")


def previews(page):
    return page.locator(".message code")

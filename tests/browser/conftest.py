import os
import shutil

import pytest
from harness.queues import Queue
from harness.sdk import OFFLINE_ENVIRONMENT, sqs_client
from harness.server import Server
from playwright.sync_api import expect, sync_playwright

os.environ.update(OFFLINE_ENVIRONMENT)

PATIENCE_MILLIS = 45_000
expect.set_options(timeout=PATIENCE_MILLIS)

# No name resolves but one, which stands for another machine: a browser does not trust plain HTTP to it.
CHROMIUM_FLAGS = [
    "--host-resolver-rules=MAP remote.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "Install Debian's chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, "--shards", "2") as running:
        yield running


@pytest.fixture
def sqs(server):
    return sqs_client(server.url)


@pytest.fixture
def orders(sqs):
    return Queue.create(sqs, "orders")


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the content policy, or a request to a second origin."""
    faults, origins = [], set()
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MILLIS)
        page.on("pageerror", lambda error: faults.append(error.message))
        # A refused call is logged too, and some tests make one.
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []
    assert len(origins) == 1


@pytest.fixture
def skip_seconds(page):
    """Moves the page's clock ahead. It also runs by itself, so a skip only saves waiting."""
    page.clock.install()
    return lambda seconds: page.clock.fast_forward(seconds * 1000)


@pytest.fixture
def visit(page, server):
    return lambda place="": page.goto(f"{server.url}/console#/{place}")

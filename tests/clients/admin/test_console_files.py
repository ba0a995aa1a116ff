"""What the server says about the console's files. tests/browser drives the console itself."""

import re
import urllib.error
import urllib.request

import pytest


def fetch(server, path, site, method="GET"):
    request = urllib.request.Request(server.url + path, method=method, headers={"Sec-Fetch-Site": site})
    try:
        return urllib.request.urlopen(request, context=server.tls())
    except urllib.error.HTTPError as error:
        return error


@pytest.mark.parametrize("site", ["none", "cross-site"])
def test_a_link_opens_the_consoles_files_and_nothing_else(guarded, site):
    files = re.findall(r'(?:src|href)="(.*?)"', fetch(guarded, "/console", site).read().decode())
    assert len(files) == 3
    for path in ["/console", "/console/", *files]:
        answer = fetch(guarded, path, site)
        assert (answer.status, bool(answer.read())) == (200, True)
        assert re.match(r"default-src 'none';.* frame-ancestors 'none'", answer.headers["Content-Security-Policy"])
        assert fetch(guarded, path, site, "POST").status == 403
    for path in ["/admin/v1/queues", "/console/other?Action=ListQueues", "/console/../admin/v1/queues"]:
        assert fetch(guarded, path, site).status == 403


def test_a_browser_that_opens_the_bare_address_is_sent_to_the_console(server):
    request = urllib.request.Request(server.url, headers={"Accept": "text/html,*/*", "Sec-Fetch-Site": "none"})
    assert urllib.request.urlopen(request).url == f"{server.url}/console"

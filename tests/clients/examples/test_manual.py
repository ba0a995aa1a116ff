"""The Python in the README and in the guide to channels runs as printed."""

import re

from harness.oci_sdk import Oci
from harness.server import ROOT


def run_page(page, server, names):
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(block.replace("http://127.0.0.1:9324", server.url), names)


def test_the_readme_and_then_the_guide_to_channels(own_server, capsys):
    clients = Oci(own_server)
    names = {"admin": clients.admin, "client": clients.client}
    run_page("README.md", own_server, names)
    run_page("docs/channels.md", own_server, names)
    assert capsys.readouterr().out.splitlines() == ["hello", "greedy is full", "LimitExceeded"]
    assert names["reply"].content == "pong"

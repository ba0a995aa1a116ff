"""The Python in the README, the guide to channels and the OCI page runs as printed."""

import contextlib
import re

from harness.oci_sdk import Oci, eventually, sdk_config
from harness.server import ROOT, Server


def run_page(page, server, names):
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if "61613" in block:
            block = block.replace("61613", str(server.stomp_port))
        exec(block.replace("http://127.0.0.1:9324", server.url), names)


def test_the_readme_and_then_the_guide_to_channels(own_server, capsys):
    clients = Oci(own_server)
    names = {"admin": clients.admin, "client": clients.client}
    run_page("README.md", own_server, names)
    run_page("docs/channels.md", own_server, names)
    assert capsys.readouterr().out.splitlines() == ["hello", "greedy is full", "LimitExceeded"]
    assert names["reply"].content == "pong"


def test_the_oci_page(tmp_path, capsys):
    (tmp_path / "key.pem").write_text(sdk_config()["key_content"])
    with Server(tmp_path, "--stomp-listen", "127.0.0.1:0") as server, contextlib.chdir(tmp_path):
        run_page("docs/oci.md", server, {})
        eventually(Oci(server).find_queue("orders").channels, ["acme", "sensors"])
    assert capsys.readouterr().out.splitlines() == ["hello", "['big']"]

import json

from harness.commands import Sluice
from harness.console import press, submit
from harness.queues import Queue
from playwright.sync_api import expect


def test_a_queue_is_exported_as_the_command_does_it_and_imported_again(page, visit, server, sqs, orders, tmp_path):
    sluice, copy = Sluice(server), Queue.create(sqs, "copy", MaximumMessageSize=1024)
    orders.send("é\r\n\u202e", MessageAttributes={"b": {"DataType": "Binary", "BinaryValue": b"\0\xff"}})
    orders.send("later", DelaySeconds=600)
    orders.channel("acme").send_all([*range(120), "x" * 2000, "last"])
    copy.channel("acme").set(MaxSendsPerSecond=80)
    dialog = page.get_by_role("dialog")

    visit("queues/orders")
    press(page, "Export")
    with page.expect_download() as download:
        press(dialog, "Download")
    lines = download.value.path().read_bytes().splitlines()
    assert download.value.suggested_filename == "orders.jsonl"
    assert [json.loads(line) for line in lines] == sluice.json("export", "orders")

    def choose(name, lines):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
        dialog.get_by_label("File").set_input_files(tmp_path / name)

    visit("queues/copy")
    expect(page.get_by_role("heading", level=1)).to_contain_text("copy")
    press(page, "Import")
    choose("cut.jsonl", [*lines, b'{"body": "cut sh'])
    press(dialog, "Import")
    expect(dialog.get_by_role("alert")).to_have_text("Line 125 is not one whole JSON object. Nothing was imported.")
    choose("whole.jsonl", [b"", *lines])
    press(dialog, "Import")
    expect(dialog.get_by_role("alert")).to_contain_text("Imported 122 messages. To resume, start at line 124.")
    copy.set(MaximumMessageSize=4096)
    submit(dialog, "Import", {"Start at line": "124"})
    expect(dialog).to_have_count(0)

    def contents(queue):
        return [
            [line[name] for name in ("channel", "body", "attributes", "state")] for line in sluice.json("export", queue)
        ]

    assert contents("copy") == contents("orders")

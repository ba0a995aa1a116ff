"""Among many dead letters, one is found and redriven and another removed, and nothing else changes."""

import re

from harness.admin import Admin
from harness.commands import Sluice
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, wait_for
from harness.sdk import sqs_as


def find_needles(server, name, many):
    sluice, dead = Sluice(server), f"{name}:dead-letters"
    oci = Oci(server).create_queue(display_name=name, dead_letter_queue_delivery_count=1, visibility_in_seconds=3600)
    queue = Queue(sqs_as(server, "test"), name)
    sluice("send", name, input="".join(f"filler {number}\n" for number in range(many - 2)).encode())
    attribute = {"order": {"DataType": "Number", "StringValue": "8812"}}
    wanted = queue.send('{"order": 8812}', MessageAttributes=attribute)["MessageId"]
    [unwanted] = oci.put(entry("poison"))
    queue.set(VisibilityTimeout=0)
    sluice("receive", name, "--keep", "--limit", str(many))
    wait_for(lambda: oci.dead_count() == many)

    def everything():
        return {each["id"]: each for each in sluice.json("peek", dead, "--limit", str(2 * many))}

    before = everything()
    page = Admin(server).get(f"/queues/{dead}/messages", contains="8812}")
    assert page["toSearch"] == many and 0 < page["searched"] <= many
    for flags in [["--id", wanted], ["--contains", '"order": 8812'], ["--attribute", "order=8812"]]:
        assert [each["id"] for each in sluice.json("peek", dead, *flags)] == [wanted]

    [new_id] = re.findall(rf"^Moved {wanted} to {name}, as (\S+) ", sluice("redrive", dead, "--id", wanted))
    [removed] = sluice.json("remove", dead, "--id", str(unwanted.id), "--yes")
    assert before.pop(removed["id"])["body"] == "poison" and before.pop(wanted)
    assert everything() == before and oci.dead_count() == many - 2
    message = queue.receive_one(MessageAttributeNames=["All"])
    assert (message["MessageId"], message["Body"], message["MessageAttributes"]) == (
        new_id,
        '{"order": 8812}',
        attribute,
    )

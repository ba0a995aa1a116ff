"""A queue's history through the admin API and the command line. tests/unit/broker has the hours, by a fake clock."""

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.queues import wait_for


def test_the_next_sample_holds_the_backlog(server, jobs, name):
    jobs.send_all(range(3))
    jobs.receive_one(VisibilityTimeout=600)
    admin, sluice = Admin(server), Sluice(server)

    def sampled():
        history = admin.get(f"/queues/{name}/history", minutes=15)
        return any(each["inFlight"] for each in history["samples"]) and history

    history = wait_for(sampled)
    last = history["samples"][-1]
    assert (history["stepMillis"], last["ready"], last["inFlight"], last["sent"]) == (10_000, 2, 1, 3)
    assert last["at"] % 10_000 == 0 and last["at"] <= history["now"] and len(history["samples"]) <= 3
    assert sluice.table("history", name)[-1][1:4] == ["2", "1", "0"]
    assert sluice.json("history", name, "--minutes", "1")[-1]["sent"] == 3


def test_the_span_is_at_most_six_hours(server, jobs, name):
    assert Admin(server).get(f"/queues/{name}/history", minutes=360)["stepMillis"] == 60_000
    with pytest.raises(AdminError, match="from 1 to 360"):
        Admin(server).get(f"/queues/{name}/history", minutes=361)
    Sluice(server)("history", name, "--minutes", "361", status=2)

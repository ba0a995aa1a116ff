"""Every admin route against every kind of caller. A new route fails here until it is described, with its grant."""

import re

import pytest
from harness.admin import DESCRIPTION, Admin, AdminError
from harness.oci_sdk import Oci
from harness.queues import Queue, redrive_policy
from harness.sdk import sqs_as
from harness.server import ROOT
from openapi_spec_validator import validate

CALLERS = {"stranger", "partner", "sender", "receiver", "manager", "test"}
HOLDERS = {
    "signature": CALLERS,
    "filtered": CALLERS,
    "inspect": {"sender", "receiver", "manager", "test"},
    "send": {"sender", "manager", "test"},
    "receive": {"receiver", "manager", "test"},
    "manage": {"manager", "test"},
    "administrator": {"test"},
}
OPERATIONS = [
    (method.upper(), template, operation)
    for template, item in DESCRIPTION["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
]


def error_code(admin, method, template, queue):
    try:
        admin.call(method, template.format(queue=queue, id="none"))
    except AdminError as error:
        return error.code
    return None


def test_the_description_is_served_and_has_exactly_the_routes_and_parameters(guarded):
    assert Admin(guarded).get("/openapi.json") == DESCRIPTION
    validate(DESCRIPTION)
    described = [
        (
            method,
            re.sub(r"\{\w+}", "*", template[1:]),
            " ".join(each.get("name") or each["$ref"].split("/")[-1] for each in operation.get("parameters", [])),
        )
        for method, template, operation in OPERATIONS
    ]
    served = re.findall(r'Route\{"(\w+)",\s+"(.*?)",\s+"(.*?)"', (ROOT / "src/api/admin/api.cpp").read_text())
    assert sorted(served) == sorted(described)


def test_a_wrong_key_is_refused(guarded, jobs, name):
    for admin, code in [
        (Admin(guarded, None), "MissingAuthenticationToken"),
        (Admin(guarded, "nobody"), "InvalidClientTokenId"),
        (Admin(guarded, "test", "another-secret-altogether"), "SignatureDoesNotMatch"),
    ]:
        assert {error_code(admin, method, template, name) for method, template, _ in OPERATIONS} == {code}


@pytest.mark.parametrize("suffix", ["", ":dead-letters", "-absent"])
def test_each_route_takes_its_grant(guarded, name, suffix):
    Oci(guarded).create_queue(display_name=name)
    for method, template, operation in OPERATIONS:
        codes = {key: error_code(Admin(guarded, key), method, template, name + suffix) for key in CALLERS}
        assert {key for key in CALLERS if codes[key] != "AccessDenied"} == HOLDERS[operation["x-grant"]], template


@pytest.mark.parametrize("order", ["name", "backlog"])
def test_a_listing_holds_only_what_the_caller_may_see(guarded, jobs, name, order):
    listings = {key: Admin(guarded, key).get("/queues", search=name, order=order) for key in CALLERS}
    assert {key for key, listing in listings.items() if listing["queues"] or listing["total"]} == HOLDERS["inspect"]


def test_a_queue_says_what_the_caller_may_do(guarded, jobs, name):
    assert Admin(guarded, "sender").get(f"/queues/{name}")["may"] == {"send": True, "receive": False, "manage": False}


def test_a_redrive_takes_a_grant_to_send_to_its_destination(guarded, jobs, name):
    stranger = sqs_as(guarded, "stranger")
    dead = Queue.create(stranger, f"theirs-{name}-dead")
    Queue.create(stranger, f"theirs-{name}", RedrivePolicy=redrive_policy(dead))
    with pytest.raises(AdminError, match="403 AccessDenied"):
        Admin(guarded, "stranger").call("POST", f"/queues/theirs-{name}-dead/redrives", destination=name)

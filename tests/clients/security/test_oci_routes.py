"""Every OCI route and STOMP frame against every kind of caller. A new route fails here until it has a row."""

import email.utils
import functools
import json
import re
import time

import oci
import pytest
from harness.guarded import CALLERS, HOLDERS, SECRET, fingerprint
from harness.oci_sdk import COMPARTMENT, Oci, sdk_config
from harness.server import ROOT
from harness.stomp_clients import BareStomp, frame
from oci._vendor import requests


@pytest.fixture
def table(guarded, name):
    """For each route, the grant that it takes, a path that matches it, and a body."""
    sdk = Oci(guarded)
    queue = sdk.create_grouped_queue(display_name=name)
    group = queue.add_group().group_id
    work = queue.change(visibility_in_seconds=9).headers["opc-work-request-id"]
    hide = {"visibilityInSeconds": 1}
    rows = [
        ("POST queues/*/messages", "send", {"messages": [{"content": "x"}]}),
        ("GET queues/*/messages", "receive", "?timeoutInSeconds=0"),
        ("DELETE queues/*/messages/*", "receive", ""),
        ("PUT queues/*/messages/*", "receive", hide),
        ("POST queues/*/messages/actions/deleteMessages", "receive", {"entries": [{"receipt": "x"}]}),
        ("POST queues/*/messages/actions/updateMessages", "receive", {"entries": [{"receipt": "x", **hide}]}),
        ("GET queues/*/stats", "inspect", ""),
        ("GET queues/*/channels", "inspect", ""),
        ("GET queues", "filtered", f"?id={queue.id}"),
        ("GET queues/*", "inspect", ""),
        ("GET consumerGroups", "filtered", f"?queueId={queue.id}"),
        ("GET consumerGroups/*", "inspect", ""),
        ("GET workRequests", "filtered", f"?workRequestId={work}"),
        ("GET workRequests/*", "inspect", ""),
        ("GET workRequests/*/errors", "inspect", ""),
        ("GET workRequests/*/logs", "inspect", ""),
        ("POST queues", "manage", {"displayName": f"{name}-new", "compartmentId": COMPARTMENT}),
        ("PUT queues/*", "manage", hide),
        ("POST queues/*/actions/purge", "manage", {"purgeType": "BOTH"}),
        ("POST queues/*/actions/changeCompartment", "manage", {"compartmentId": "other"}),
        ("POST consumerGroups", "manage", {"displayName": "new", "queueId": queue.id}),
        ("PUT consumerGroups/*", "manage", {"displayName": "renamed"}),
        ("DELETE consumerGroups/*", "manage", ""),
        ("DELETE queues/*", "manage", ""),
    ]
    ids = {"queues": queue.id, "consumerGroups": group, "workRequests": work, "messages": "receipt"}
    calls = {}
    for route, grant, details in rows:
        method, pattern = route.split()
        path = re.sub(r"(\w+)/\*", lambda found: f"{found[1]}/{ids[found[1]]}", pattern)
        query, body = (details, None) if isinstance(details, str) else ("", json.dumps(details))
        calls[route] = grant, requests.Request(method, f"{guarded.url}/20210201/{path}{query}", data=body)
    return calls


@functools.cache
def signer(key_id, claimed_id=None):
    config = sdk_config(key_id)
    return oci.signer.Signer(
        config["tenancy"], config["user"], fingerprint(claimed_id or key_id), None, None, config["key_content"]
    )


@pytest.fixture
def send(guarded):
    with requests.Session() as session:

        def send(request, sign, alter=None, **headers):
            prepared = request.prepare()
            prepared.headers.update(headers)
            prepared = sign(prepared)
            if alter:
                alter(prepared)
            return session.send(prepared, verify=guarded.certificate)

        yield send


def test_every_route_of_the_server_has_a_row(table):
    served = re.findall(r'Route\{"(\w+)",\s+"([^"]+)"', (ROOT / "src/api/oci/api.cpp").read_text())
    assert sorted(" ".join(route) for route in served) == sorted(table)


def test_a_wrong_key_altered_request_or_stale_date_is_refused(table, send):
    def alter(request):
        if request.body:
            request.body = request.body[:-1] + " "
        else:
            request.url += "&limit=1" if "?" in request.url else "?limit=1"

    for route, (_, request) in table.items():
        answers = [
            send(request, lambda unsigned: unsigned),
            send(request, signer("nobody")),
            send(request, signer("nobody", "test")),
            send(request, signer("test"), alter),
            send(request, signer("test"), date=email.utils.formatdate(time.time() - 400, usegmt=True)),
            send(request, signer("test"), date=email.utils.formatdate(time.time() + 400, usegmt=True)),
        ]
        assert {(answer.status_code, answer.json()["code"]) for answer in answers} == {(401, "NotAuthenticated")}, route


def test_each_route_takes_its_grant(table, send):
    for route, (grant, request) in table.items():
        answers = {key: send(request, signer(key)) for key in CALLERS}
        if grant == "filtered":
            assert {key for key, answer in answers.items() if answer.json()["items"]} == HOLDERS["inspect"], route
        else:
            assert {key for key, answer in answers.items() if answer.status_code != 404} == HOLDERS[grant], route

    # What is remembered of a deleted queue is no more public than the queue was.
    for route in ("GET queues/*", "GET consumerGroups/*", "GET workRequests/*"):
        assert [send(table[route][1], signer(key)).status_code for key in ("stranger", "sender")] == [404, 200]


def test_dead_letters_and_groups_have_their_queues_permissions(guarded, name):
    group = Oci(guarded).create_grouped_queue(display_name=name).add_group()
    for queue in (group, group.dead_letters):
        query = {"consumer_group_id": queue.group_id, "timeout_in_seconds": 0}
        assert Oci(guarded, "receiver").client.get_messages(queue.id, **query).status == 200
        with pytest.raises(oci.exceptions.ServiceError, match="not authorized"):
            Oci(guarded, "sender").client.get_messages(queue.id, **query)


@pytest.mark.parametrize(("login", "passcode"), [("test", "wrong"), ("nobody", SECRET), ("", "")])
def test_stomp_refuses_a_wrong_login(guarded, login, passcode):
    client = BareStomp(guarded)
    client.write(frame("CONNECT", accept_version="1.2", login=login, passcode=passcode))
    assert "The login must be a key's id" in client.complaint()


def test_each_stomp_frame_takes_its_grant(guarded, name):
    queue = Oci(guarded).create_queue(display_name=name)
    queue.put("x")
    receipt = queue.get()[0].receipt
    frames = [
        ("send", "SEND", {"destination": queue.id}),
        ("receive", "SUBSCRIBE", {"destination": f"{queue.id}/none", "id": "s", "ack": "client-individual"}),
        ("receive", "NACK", {"id": receipt}),
        ("receive", "ACK", {"id": receipt}),
    ]
    for grant, command, headers in frames:
        for key in CALLERS:
            client = BareStomp(guarded)
            client.connect(login=key, passcode=SECRET)
            client.write(frame(command, receipt="r", **headers))
            answer = client.read()
            client.close()
            expected = ("RECEIPT", False) if key in HOLDERS[grant] else ("ERROR", True)
            assert (answer.command, b"not authorized" in answer.body) == expected, (command, key)

"""Where the server may call. Every address here is a listener of the test's own."""

import itertools
from pathlib import Path

import pytest
from harness.admin import Admin
from harness.backlogs import losses, wait_for_backlog, wait_for_failure
from harness.listener import ALLOW_LOOPBACK, Answer, Listener, retrying, subscribe_listener
from harness.queues import refused
from harness.server import Server
from harness.topics import Topic, sns_client

FORBIDDEN = "AuthorizationError", "--allow-endpoint", 403


def topic_on(server):
    return Topic.create(sns_client(server.url), "orders")


def at(host, listener):
    return f"http://{host}:{listener.server_port}/hook"


def test_without_the_flag_nothing_is_called(server, listener, name):
    topic = Topic.create(sns_client(server.url), name)
    for host in ["127.0.0.1", "localhost"]:
        with refused(*FORBIDDEN):
            topic.subscribe(at(host, listener))
    assert (topic.subscriptions(), listener.connections) == ([], 0)


def test_a_block_allows_only_its_addresses_however_they_are_spelt(tmp_path, listener):
    with Listener("127.0.0.2") as inside, Server(tmp_path, "--allow-endpoint", "127.0.0.2/31", memory=True) as server:
        topic = topic_on(server)
        for host in ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]"]:
            with refused(*FORBIDDEN):
                topic.subscribe(at(host, listener))
        topic.subscribe(inside.url)
        assert (inside.next().envelope["TopicArn"], listener.connections) == (topic.arn, 0)


def test_a_name_allows_only_that_name(tmp_path, listener):
    with Server(tmp_path, "--allow-endpoint", "localhost", memory=True) as server:
        topic = topic_on(server)
        with refused(*FORBIDDEN):
            topic.subscribe(listener.url)
        topic.subscribe(at("LocalHost", listener))
        assert listener.next().envelope["TopicArn"] == topic.arn


@pytest.mark.one_process
@pytest.mark.parametrize("flags", [[], ["--allow-endpoint", "127.0.0.2/32"]], ids=["no flag", "another block"])
def test_each_connection_is_checked_and_what_was_held_back_goes_once_allowed(tmp_path, listener, flags):
    """A name is in no block, so only the address that it resolves to can be refused."""
    with Server(tmp_path, "--allow-endpoint", "127.0.0.0/8") as server:
        topic, admin = topic_on(server), Admin(server)
        subscription = subscribe_listener(topic, listener, at("localhost", listener), DeliveryPolicy=retrying(100))
        wait_for_backlog(admin, subscription)
        allowing, connections = server.flags, listener.connections
        server.flags = allowing[:2] + flags
        server.crash_and_restart()
        topic.publish("held back")
        failure = wait_for_failure(admin, subscription)
        assert (failure["cause"], "--allow-endpoint" in failure["detail"]) == ("endpoint-not-allowed", True)
        assert listener.connections == connections
        assert ("without --allow-endpoint" in server.output) == (not flags)

        server.flags = allowing
        server.crash_and_restart()
        assert listener.next().message == "held back"


def test_no_redirect_is_followed(calling_admin, hooks, listener):
    subscription = subscribe_listener(hooks, listener, RawMessageDelivery=True, DeliveryPolicy=retrying(1, 1))
    with Listener() as elsewhere:
        listener.answer = lambda call: Answer(int(call.body), {"Location": elsewhere.url})
        hooks.publish_all([301, 302, 303, 307, 308])
        wait_for_backlog(calling_admin, subscription)
    assert (len(listener.calls), elsewhere.connections, losses(calling_admin, subscription)) == (5, 0, {})


@pytest.mark.one_process
def test_proxies_in_the_environment_are_ignored(tmp_path, listener, trusted):
    server = Server(tmp_path, *ALLOW_LOOPBACK, "--endpoint-ca-file", str(trusted / "cert.pem"), memory=True)
    with Listener() as proxy, Listener(certificate_in=trusted) as secure:
        names = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
        server.wrapper = ["env", "-u", "no_proxy", "-u", "NO_PROXY", *(f"{name}={proxy.url}" for name in names)]
        with server:
            for each in (listener, secure):
                topic_on(server).subscribe(each.url)
                assert each.next().path == "/hook"
        assert proxy.connections == 0


@pytest.mark.parametrize(("status", "lost"), [(200, {}), (500, {"endpoint-failed": (1, 0)})])
def test_an_endless_answer_is_cut_off_and_its_status_counts(calling_admin, hooks, listener, status, lost):
    subscription = subscribe_listener(hooks, listener, DeliveryPolicy=retrying(0))
    written = itertools.count()
    listener.answer = Answer(status, pieces=(bytes(1 << 20) for _ in written))
    hooks.publish()
    wait_for_backlog(calling_admin, subscription)
    assert next(written) < 100, "more mebibytes were taken than the sockets hold"
    assert losses(calling_admin, subscription) == lost


@pytest.mark.one_process
def test_libcurl_is_loaded_at_the_first_call(tmp_path, listener):
    with Server(tmp_path, *ALLOW_LOOPBACK, memory=True) as server:
        maps, topic = Path(f"/proc/{server.process.pid}/maps"), topic_on(server)
        topic.publish()
        assert "libcurl" not in maps.read_text()
        subscribe_listener(topic, listener)
        assert "libcurl" in maps.read_text()

"""Hosts for three nodes: network namespaces on a bridge, inside the namespace that scripts/test-cluster makes."""

import os
import socket
import subprocess

import pytest
from harness.cluster import Cluster
from harness.history import FLAGS
from harness.postgres import Postgres
from harness.queues import wait_for
from harness.sdk import OFFLINE_ENVIRONMENT

os.environ.update(OFFLINE_ENVIRONMENT)

HUB = "192.0.2.1"  # Where the clients and the database are.


def ip(*commands, inside=()):
    subprocess.run([*inside, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class Host:
    """Its namespace lasts as long as the process that holds it."""

    hub = HUB

    def __init__(self, number):
        self.address = f"192.0.2.{number}"
        self.holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        namespace = f"/proc/{self.holder.pid}/ns/net"
        wait_for(lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"))
        self.wrapper = ["nsenter", f"--net={namespace}"]
        ip(f"link add v{number} type veth peer name eth netns {self.holder.pid}", f"link set v{number} master hub up")
        ip(f"address add {self.address}/24 dev eth", "link set eth up", "link set lo up", inside=self.wrapper)

    def nft(self, rules):
        subprocess.run([*self.wrapper, "nft", "--file", "-"], input=rules, text=True, check=True)

    def drop(self, outgoing, incoming):
        chains = {"output": outgoing, "input": incoming}
        rules = (
            f"chain {hook} {{ type filter hook {hook} priority 0; {match} drop; }}" for hook, match in chains.items()
        )
        self.nft("table inet cut {\n" + "\n".join(rules) + "\n}\n")

    def cut_from_database(self):
        self.drop("tcp dport 5432", "tcp sport 5432")

    def cut_from_peers(self):
        self.drop(f"ip daddr != {HUB}", f"ip saddr != {HUB}")

    def refuse_peers(self):
        """Their connections are reset, as if its process were dead."""
        rule = f"ip saddr != {HUB} meta l4proto tcp reject with tcp reset"
        self.nft(f"table inet cut {{\nchain input {{ type filter hook input priority 0; {rule}; }}\n}}\n")

    def heal(self):
        self.nft("delete table inet cut\n")


@pytest.fixture(scope="session", autouse=True)
def hub():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("These tests need a network namespace of their own: run scripts/test-cluster faults", 1)
    ip("link set lo up", "link add hub type bridge", f"address add {HUB}/24 dev hub", "link set hub up")


@pytest.fixture(scope="session")
def hosts(hub):
    made = [Host(number) for number in (11, 12, 13)]
    yield made
    for host in made:
        host.holder.communicate()


@pytest.fixture
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def cluster(postgres, tmp_path):
    with Cluster(tmp_path, *FLAGS, store=postgres.url()) as running:
        yield running


@pytest.fixture
def spread_cluster(hosts, tmp_path):
    """Each node on a host of its own."""
    hub = hosts[0].hub
    with Postgres("-h", hub) as postgres:
        (postgres.directory / "data/pg_hba.conf").write_text(f"local all all trust\nhost all all {hub}/24 trust\n")
        postgres.sql("SELECT pg_reload_conf()")
        cluster = Cluster(tmp_path, *FLAGS, "--allow-anonymous", store=f"postgresql://sluice@{hub}:5432/postgres")
        for node, host in zip(cluster.nodes, hosts, strict=True):
            node.host, node.wrapper = host.address, host.wrapper
        with cluster:
            yield cluster

"""Which port a server takes, and that a test can restart it there."""

import socket

import pytest
from harness.server import Server, run_sluice


def test_port_0_means_a_free_port_which_is_announced(tmp_path):
    server = Server(tmp_path, memory=True)
    server.reserve_port = lambda: 0
    with server:
        assert "127.0.0.1:0" in server.process.args
        assert run_sluice("health", "--listen", server.address).stdout == "ready\n"


def test_a_killed_servers_port_refuses_connections_and_stays_reserved(tmp_path):
    with Server(tmp_path, memory=True) as server, socket.socket() as rival:
        port = server.port
        server.kill()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((server.host, port))
        with pytest.raises(OSError, match="in use"):
            rival.bind((server.host, port))
        assert server.start().port == port

"""Long polls that a test starts, leaves waiting, and comes back to."""

import http.client
import json
import select
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

# Well short of a poll's 20 s, so an answer within it was not the wait running out.
PROMPTLY = 15


class ParkedPoll:
    """A 20 s ReceiveMessage that the server has read. It needs no thread, and unlike an SDK's call it can hang up."""

    def __init__(self, queue, **parameters):
        self.connection = http.client.HTTPConnection(urlsplit(queue.url).netloc, timeout=PROMPTLY)
        body = json.dumps({"QueueUrl": queue.url, "WaitTimeSeconds": 20, **parameters})
        headers = {"X-Amz-Target": "AmazonSQS.ReceiveMessage", "Content-Type": "application/x-amz-json-1.0"}
        self.connection.request("POST", "/", body, headers)
        while has_unread_bytes(self.connection.sock):
            time.sleep(0.001)

    def fileno(self):
        return self.connection.sock.fileno()

    def answer(self):
        response = self.connection.getresponse()
        answer = response.status, json.load(response)
        self.connection.close()
        return answer

    def messages(self):
        status, output = self.answer()
        assert status == 200, output
        return output.get("Messages", [])

    def hang_up(self):
        """Returns once the server has noticed, and closed its own end."""
        self.connection.sock.shutdown(socket.SHUT_WR)
        while self.connection.sock.recv(4096):
            pass
        self.connection.close()


def answered(polls, within):
    """Waits for the first answer, and gives the polls that have one."""
    return select.select(polls, [], [], within)[0]


def has_unread_bytes(client):
    """Whether either end of a loopback connection still holds bytes on their way to the server."""
    ports = f"{client.getsockname()[1]:04X}", f"{client.getpeername()[1]:04X}"
    for line in Path("/proc/net/tcp").read_text().splitlines()[1:]:
        _, local, remote, _, queues, *_ = line.split()
        unsent, unread = (int(size, 16) for size in queues.split(":"))
        if (unsent and (local[-4:], remote[-4:]) == ports) or (unread and (remote[-4:], local[-4:]) == ports):
            return True
    return False

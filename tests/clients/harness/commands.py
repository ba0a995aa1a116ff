"""The command line, pointed at a test's server."""

import json
import os
import pty
import subprocess

from harness.sdk import client_environment
from harness.server import BINARY


class Sluice:
    def __init__(self, server, **variables):
        self.environment = client_environment(server) | {"AWS_ENDPOINT_URL_SQS": server.url} | variables

    def start(self, *arguments, **streams):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        return subprocess.Popen([BINARY, *arguments], env=self.environment, **streams)

    def __call__(self, *arguments, input=b"", status=0):
        """Gives the output, or the complaint if a failure is expected."""
        process = self.start(*arguments)
        output, complaint = process.communicate(input)
        assert process.returncode == status, output + complaint
        return (complaint if status else output).decode()

    def json(self, *arguments):
        return [json.loads(line) for line in self(*arguments, "--json").splitlines()]

    def table(self, *arguments):
        """The words of each row, without the headings."""
        return [line.split() for line in self(*arguments).splitlines()[1:]]

    def on_terminal(self, *arguments, typed=b""):
        """Gives the exit status and all that the terminal showed."""
        ours, theirs = pty.openpty()
        with open(ours, "r+b", buffering=0) as terminal:
            process = self.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs)
            os.close(theirs)
            terminal.write(typed)
            shown = b""
            try:
                while True:
                    shown += os.read(ours, 4096)
            except OSError:  # How Linux says that the other end has closed.
                return process.wait(), shown.decode()

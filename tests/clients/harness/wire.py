"""SQS calls without an SDK's overhead, for tests that need load."""

import http.client
import json


class Unanswered(Exception):
    """The call may or may not have taken effect."""


class Wire:
    def __init__(self, port, host="127.0.0.1"):
        self.connection = http.client.HTTPConnection(host, port, timeout=60)

    def call(self, action, **parameters):
        headers = {"X-Amz-Target": f"AmazonSQS.{action}", "Content-Type": "application/x-amz-json-1.0"}
        try:
            self.connection.request("POST", "/", json.dumps(parameters).encode(), headers)
            response = self.connection.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise Unanswered from error
        if response.status >= 500:
            raise Unanswered(body)
        assert response.status == 200, body
        return json.loads(body or "{}")

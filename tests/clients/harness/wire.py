"""SQS and SNS calls without an SDK's overhead, for tests that need load."""

import http.client
import json
from urllib.parse import urlencode


class Unanswered(Exception):
    """The call may or may not have taken effect."""


class Wire:
    def __init__(self, port, host="127.0.0.1"):
        self.connection = http.client.HTTPConnection(host, port, timeout=60)

    def call(self, action, **parameters):
        headers = {"X-Amz-Target": f"AmazonSQS.{action}", "Content-Type": "application/x-amz-json-1.0"}
        return json.loads(self.post(json.dumps(parameters), headers) or "{}")

    def publish(self, topic_arn, entries):
        """A PublishBatch that has to succeed whole."""
        form = {"Action": "PublishBatch", "Version": "2010-03-31", "TopicArn": topic_arn}
        for number, entry in enumerate(entries, 1):
            fields = {"Id": number, **entry}
            form |= {f"PublishBatchRequestEntries.member.{number}.{name}": value for name, value in fields.items()}
        answer = self.post(urlencode(form), {"Content-Type": "application/x-www-form-urlencoded"})
        assert answer.count(b"<MessageId>") == len(entries), answer
        return answer

    def post(self, request, headers):
        try:
            self.connection.request("POST", "/", request.encode(), headers)
            response = self.connection.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise Unanswered from error
        if response.status >= 500 or response.status == 429:
            raise Unanswered(body)
        assert response.status == 200, body
        return body

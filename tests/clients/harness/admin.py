"""The admin API, signed by botocore. Every answer is checked against the OpenAPI description."""

import functools
import json
import re
import urllib.error
import urllib.request
from urllib.parse import quote, urlencode

import jsonschema
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness.guarded import SECRET
from harness.server import fetch_from_new_server

DESCRIPTION = json.loads(fetch_from_new_server("/admin/v1/openapi.json"))


class AdminError(Exception):
    def __init__(self, status, code, message):
        super().__init__(f"{status} {code}: {message}")
        self.status, self.code = status, code


@functools.cache
def validator_for(method, template):
    schema = DESCRIPTION["paths"][template][method.lower()]["responses"]["200"]["content"]["application/json"]["schema"]
    whole = {**schema, "components": DESCRIPTION["components"]}
    return jsonschema.Draft202012Validator(closed(whole))


def closed(schema):
    """The schema, made to refuse members that it does not describe."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    shut = {"unevaluatedProperties": False} if "$ref" in schema else {}
    return {name: value if name == "allOf" else closed(value) for name, value in schema.items()} | shut


class Admin:
    def __init__(self, server, key_id="test", secret=SECRET):
        self.server = server
        self.signer = key_id and SigV4Auth(Credentials(key_id, secret), "sqs", "us-east-1")

    def send(self, method, path, body=None):
        request = AWSRequest(method, f"{self.server.url}/admin/v1{path}", data=body)
        if self.signer:
            self.signer.add_auth(request)
        plain = urllib.request.Request(request.url, body, dict(request.headers), method=method)
        try:
            return json.load(urllib.request.urlopen(plain, context=self.server.certificate and self.server.tls()))
        except urllib.error.HTTPError as error:
            raise AdminError(error.status, **json.load(error)) from None

    def call(self, method, path, body=None, **query):
        """`path` is not yet percent-encoded."""
        [template] = [each for each in DESCRIPTION["paths"] if re.fullmatch(re.sub(r"\{\w+}", "[^/]+", each), path)]
        target = quote(path) + (f"?{urlencode(query, quote_via=quote)}" if query else "")
        answer = self.send(method, target, None if body is None else json.dumps(body).encode())
        validator_for(method, template).validate(answer)
        return answer

    def get(self, path, **query):
        return self.call("GET", path, **query)

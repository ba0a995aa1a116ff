"""Unmodified SDK clients, pointed at a loopback server with dummy credentials and no retries."""

import functools
import json
import os
import subprocess

import boto3
import botocore.session
from botocore.config import Config

from harness.guarded import SECRET
from harness.server import ROOT

QUERY_ERA_ENVIRONMENT = ROOT / "build/venv/query-era"

OFFLINE_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
}


@functools.cache
def query_session():
    """Today's boto3 with the description of SQS that a Query-era one shipped, which makes it speak that protocol."""
    [path] = QUERY_ERA_ENVIRONMENT.glob("lib/*/site-packages/botocore/data/sqs/2012-11-05/service-2.json")
    model = json.loads(path.read_text())
    assert model["metadata"]["protocol"] == "query"
    # The one parameter that is newer than the description.
    names = {"type": "list", "member": {"shape": "String", "locationName": "MessageSystemAttributeName"}}
    model["shapes"]["SystemAttributeNames"] = names | {"flattened": True}
    model["shapes"]["ReceiveMessageRequest"]["members"]["MessageSystemAttributeNames"] = {
        "shape": "SystemAttributeNames"
    }

    session = botocore.session.Session()
    loader = session.get_component("data_loader")
    load = loader.load_service_model
    loader.load_service_model = lambda service, kind, api_version=None: (
        model if kind == "service-2" else load(service, kind, api_version)
    )
    return boto3.Session(botocore_session=session)


def aws_client(service, endpoint, session=boto3, **config):
    settings = {"retries": {"total_max_attempts": 1}, "max_pool_connections": 64, **config}
    return session.client(service, endpoint_url=endpoint, config=Config(**settings))


def sqs_client(endpoint, protocol="json", **config):
    return aws_client("sqs", endpoint, query_session() if protocol == "query" else boto3, **config)


def sqs_as(server, key_id="test", secret=SECRET, protocol="json", service="sqs", **config):
    session = query_session() if protocol == "query" else boto3
    keys = {"aws_access_key_id": key_id, "aws_secret_access_key": secret}
    settings = Config(retries={"total_max_attempts": 1}, **config)
    return session.client(service, endpoint_url=server.url, verify=server.certificate, config=settings, **keys)


def client_environment(server):
    """For a client that is a program of its own. It takes its keys from here, and its endpoint from ENDPOINT."""
    return {**os.environ, **OFFLINE_ENVIRONMENT, **server.trust, "ENDPOINT": server.url, "AWS_ENDPOINT_URL": server.url}


def run_client(server, *command, cwd=None, **variables):
    """Expects success, and gives the program's output."""
    environment = client_environment(server) | variables
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout

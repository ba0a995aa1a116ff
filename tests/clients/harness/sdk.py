"""Unmodified SDK clients, pointed at a loopback server with dummy credentials and no retries."""

import os

import boto3
from botocore.config import Config

OFFLINE_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
}


def sqs_client(endpoint, **config):
    settings = {"retries": {"total_max_attempts": 1}, "max_pool_connections": 64, **config}
    return boto3.client("sqs", endpoint_url=endpoint, config=Config(**settings))

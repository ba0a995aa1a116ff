"""What the examples share: an ordinary boto3 client, for the endpoint named on the command line."""

import argparse
from typing import Any

import boto3


def connect(description: str | None) -> Any:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("endpoint", nargs="?", default="http://127.0.0.1:9324", help="default: %(default)s")
    return boto3.client(
        "sqs",
        endpoint_url=parser.parse_args().endpoint,
        region_name="us-east-1",
        # A loopback server with no credentials configured takes any.
        aws_access_key_id="example",
        aws_secret_access_key="example",
    )

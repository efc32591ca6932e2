"""Two repairs to Beam's S3 file system, which is made for a few large files."""

import copy
import os
from functools import cache, lru_cache
from typing import Any


@cache
def share_one_client() -> None:
    """Beam builds a boto3 session for every call, which costs far more than the request."""
    from apache_beam.io.aws.clients.s3 import boto3_client

    usual = boto3_client.Client

    @lru_cache(maxsize=4)
    def prototype(options: Any, *environment: object) -> Any:
        return usual(options)

    def make(options: Any) -> Any:
        if isinstance(options, dict):
            return usual(options)
        # The copy has a download position of its own, and shares the thread-safe connection.
        environment = sorted(it for it in os.environ.items() if it[0].startswith("AWS_"))
        return copy.copy(prototype(options, os.getpid(), *environment))

    boto3_client.Client = make


def allow_empty(file: Any) -> None:
    """Beam sends no part of an empty file, and S3 then refuses it."""
    if not file.closed and not file.tell():
        file.raw._uploader._write_to_s3(b"")

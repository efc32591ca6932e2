"""The names in a run's folder, and its `summary.json`."""

import json
from typing import TypeVar

from pydantic import BaseModel

from pairsift.data_schemas.summary import FORMAT_VERSION, Summary
from pairsift.errors import PairsiftError
from pairsift.formats import storage

T = TypeVar("T", bound=BaseModel)

SUMMARY, WORK, MODEL, REPORT = "summary.json", "work", "model", "report.html"
RESULTS = ("ranked", "rejected", "scores.txt", MODEL, REPORT)
OWN_NAMES = (SUMMARY, WORK, *RESULTS)


def read_summary(run: str) -> Summary:
    path = storage.join(run, SUMMARY)
    if not storage.exists(path):
        raise PairsiftError(f"{run} holds no finished run: it has no {SUMMARY}")
    return read_versioned(path, Summary, FORMAT_VERSION)


def read_versioned(path: str, kind: type[T], newest: int) -> T:
    """A JSON file with a `format_version`."""
    try:
        found = json.loads(storage.read_bytes(path))
        if found["format_version"] > newest:
            raise PairsiftError(f"{path} was written by a newer pairsift; upgrade to use it")
        return kind.model_validate(found)
    except (ValueError, KeyError, TypeError):
        raise PairsiftError(f"{path} is damaged, or is not this pairsift command's") from None


def write_summary(run: str, summary: BaseModel) -> None:
    content = summary.model_dump_json(indent=2) + "\n"
    storage.write_bytes(storage.join(run, SUMMARY), content.encode())

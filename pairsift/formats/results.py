"""The names in a run's folder, and its `summary.json`."""

import json

from pairsift.data_schemas.summary import FORMAT_VERSION, Summary
from pairsift.errors import PairsiftError
from pairsift.formats import storage

SUMMARY, WORK = "summary.json", "work"
RESULTS = ("ranked", "rejected", "scores.txt")
OWN_NAMES = (SUMMARY, WORK, *RESULTS)


def read_summary(run: str) -> Summary:
    path = storage.join(run, SUMMARY)
    if not storage.exists(path):
        raise PairsiftError(f"{run} holds no finished run: it has no {SUMMARY}")
    try:
        found = json.loads(storage.read_bytes(path))
        if found["format_version"] > FORMAT_VERSION:
            raise PairsiftError(f"{run} was written by a newer pairsift; upgrade to use it")
        return Summary.model_validate(found)
    except (ValueError, KeyError, TypeError):
        raise PairsiftError(f"{path} is not the summary of a pairsift filter run") from None


def write_summary(run: str, summary: Summary) -> None:
    content = summary.model_dump_json(indent=2) + "\n"
    storage.write_bytes(storage.join(run, SUMMARY), content.encode())

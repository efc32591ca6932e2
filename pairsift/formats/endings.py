"""What a file's name says of its format."""

import os
import re

COMPRESSIONS = ("gz", "bz2", "xz", "zst")
COMPRESSION = rf"(?:\.(?:{'|'.join(COMPRESSIONS)}))?$"
ENDINGS = {"tsv": "tsv", "tab": "tsv", "csv": "csv", "tmx": "tmx", "parquet": "parquet"}
ENDINGS |= dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl")


def bare_name(path: str) -> str:
    """The file's name, without a compression's ending."""
    return re.sub(COMPRESSION, "", os.path.basename(path), count=1, flags=re.IGNORECASE)


def ending_of(path: str) -> str:
    return os.path.splitext(bare_name(path))[1][1:].lower()

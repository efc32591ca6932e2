"""The release, and a hash of the code, which is part of every checkpoint's key."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.1.0"


@cache
def fingerprint() -> str:
    """Work from another commit is never reused, even under the same release number."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()

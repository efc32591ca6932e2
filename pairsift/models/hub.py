"""Model files: finding them on disk, a bucket or the Hugging Face hub, and telling them apart."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.mirror import mirror

OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


@contextmanager
def downloading(name: str, option: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub client, its HTTP library and the disk each have their own
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise PairsiftError(
            f"{option}: {name!r} is not on this disk and could not be downloaded from the Hugging "
            f"Face hub ({cause}). Check the name and the network; for a gated or private model, "
            "accept its terms on its page and set HF_TOKEN; or name a folder that holds a copy."
        ) from None


def is_on_hub(name: str) -> bool:
    return storage.is_local(name) and not os.path.exists(name)


def local_folder(name: str, revision: str | None, patterns: Sequence[str], option: str) -> Path:
    """A folder as it is, or a cached copy of the matching files from a bucket or the hub."""
    if not storage.is_local(name):
        return mirror(name)
    if os.path.isdir(name):
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    class SlowDownloadsOnly(tqdm):
        """The hub draws its bars even when every file is in the cache."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"delay": 2})

    with downloading(name, option):
        found = snapshot_download(
            name,
            revision=revision,
            allow_patterns=list(patterns),
            ignore_patterns=OTHER_RUNTIMES,
            tqdm_class=SlowDownloadsOnly,
        )
    return Path(found)


def revision_of(name: str, folder: Path, files: Sequence[str]) -> str:
    """The hub's commit, or a hash of the named files."""
    if is_on_hub(name):
        return folder.name
    listed = (f"{file} {storage.hash_file(str(folder / file))}" for file in files)
    return xxhash.xxh3_64_hexdigest("".join(listed).encode())

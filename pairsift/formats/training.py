"""Aligned training files."""

from collections.abc import Iterable
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from pairsift.data_schemas.columns import SIDES
from pairsift.formats import storage

# Whatever some reader takes for the end of a line: Python's `splitlines` knows the most.
LINE_BREAKS = r"[\n\r\v\f\x{1c}-\x{1e}\x{85}\x{2028}\x{2029}]"
COMPRESSIONS = ("gz", "bz2", "xz", "zst")


def write_aligned(paths: tuple[str, str], batches: Iterable[pa.Table]) -> None:
    """A line break inside a sentence becomes a space. Neither file appears until both are whole."""
    with ExitStack() as files, ExitStack() as streams:
        writers = []
        for path in paths:
            file = files.enter_context(storage.create(path))
            if (ending := path.rpartition(".")[2].lower()) in COMPRESSIONS:
                file = streams.enter_context(xopen(file, "wb", format=ending, threads=0))
            writers.append(file)
        for batch in batches:
            for side, writer in zip(SIDES, writers, strict=True):
                lines = pc.replace_substring_regex(batch[side], LINE_BREAKS, " ")
                writer.write(b"\n".join([*lines.cast(pa.binary()).to_pylist(), b""]))
        streams.close()
        for writer in writers:
            if not writer.closed:
                writer.flush()  # a full disk shows here, before either file is renamed

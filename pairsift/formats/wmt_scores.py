"""Score files for the WMT metrics task, in its 2021 layout."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TextIO

import pyarrow as pa
from xopen import xopen

from pairsift.formats import storage


def write_wmt_scores(
    folder: str,
    metric: str,
    labels: Iterable[str],
    systems: Mapping[str, float],
    segments: Iterable[pa.Table],
    sign: int,
) -> None:
    """`labels` are the language pair, the test set and the reference set. The task takes higher
    for better, so `sign` is -1 for an error rate."""
    prefix = "\t".join([metric, *labels])
    with _create(folder, f"{metric}.sys.score.gz") as file:
        file.writelines(f"{prefix}\t{name}\t{sign * it!r}\n" for name, it in systems.items())
    with _create(folder, f"{metric}.seg.score.gz") as file:
        for table in segments:
            rows = zip(
                *table.select(["system", "segment", metric]).to_pydict().values(), strict=True
            )
            file.writelines(f"{prefix}\t{a}\t{b}\t{sign * c!r}\n" for a, b, c in rows)


@contextmanager
def _create(folder: str, name: str) -> Iterator[TextIO]:
    with (
        storage.create(storage.join(folder, name)) as raw,
        xopen(raw, "wt", format="gz", threads=0, encoding="utf-8", newline="\n") as file,
    ):
        yield file

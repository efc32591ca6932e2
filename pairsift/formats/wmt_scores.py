"""Score files for the WMT metrics task, in its 2021 layout."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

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
    lines = (f"{prefix}\t{system}\t{sign * score!r}\n" for system, score in systems.items())
    storage.write_bytes(storage.join(folder, f"{metric}.sys.score"), "".join(lines).encode())
    with storage.create(storage.join(folder, f"{metric}.seg.score")) as file:
        for table in segments:
            rows = zip(
                *(table[name].to_pylist() for name in ("system", "segment", metric)), strict=True
            )
            file.write("".join(f"{prefix}\t{a}\t{b}\t{sign * c!r}\n" for a, b, c in rows).encode())

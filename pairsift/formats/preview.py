"""A quick sample of corpora of any size."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from pairsift.formats import storage
from pairsift.formats.corpus import files_of, read_part, read_source, split
from pairsift.formats.sources import Source

MAX_CORPORA, PLACES, PLACE_BYTES, HEAD_BYTES = 200, 48, 1 << 18, 100 << 20
NOTE = (
    "This is a preview, and its ids and scores.txt follow the sample, not the input. A file that "
    "is compressed, CSV, TMX or one of an aligned pair is sampled from its beginning."
)


def read_preview(
    sources: Sequence[Source], pairs: int, seed: int
) -> Iterator[tuple[Source, pa.Table]]:
    """`pairs` records in all. Each corpus gives by the size of its files."""
    random = np.random.default_rng(seed)
    sources = [sources[n] for n in np.sort(random.permutation(len(sources))[:MAX_CORPORA])]
    sizes = np.array([sum(map(storage.size, it.settings.inputs)) + 1 for it in sources])
    pools = [
        _draw(_stretches(source, random, size / sizes.sum()), pairs, random)
        for source, size in zip(sources, sizes, strict=True)
    ]
    # A pool's nth record is due at n over its corpus's size, so a short pool leaves room to others.
    due = [(np.arange(len(pool)) + 0.5) / size for pool, size in zip(pools, sizes, strict=True)]
    owners = np.repeat(np.arange(len(pools)), list(map(len, pools)))
    counts = np.bincount(owners[np.argsort(np.concatenate(due))[:pairs]], minlength=len(pools))
    for source, pool, count in zip(sources, pools, counts, strict=True):
        if count:
            yield source, pool.take(np.sort(random.permutation(len(pool))[:count]))


def _draw(tables: Iterable[pa.Table], count: int, random: np.random.Generator) -> pa.Table:
    kept, draws = pa.table({}), np.zeros(0)
    for table in tables:
        kept = pa.concat_tables([kept, table], promote_options="default")
        draws = np.append(draws, random.random(len(table)))
        lucky = np.sort(np.argsort(draws)[:count])
        kept, draws = kept.take(lucky), draws[lucky]
    return kept


def _stretches(source: Source, random: np.random.Generator, share: float) -> Iterator[pa.Table]:
    files = files_of(source)
    size = max(PLACE_BYTES, storage.size(files[0].path) // 100_000)
    parts = split(files[0], size) if len(files) == 1 else []
    if len(parts) > 1:
        chosen = np.sort(random.permutation(len(parts))[: int(PLACES * share) + 1])
        streams = [read_part(parts[n]) for n in chosen]
    else:
        streams = [read_source(source)]
    for stream in streams:
        left = HEAD_BYTES * share / len(streams)
        for table in stream:
            yield table
            if (left := left - table.nbytes) <= 0:
                break

"""Score every system's segments, and add up what the systems' scores are made of."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.evaluation import FLAWS
from pairsift.formats import tables
from pairsift.models import sidecar
from pairsift.models.metrics.flaws import find_flaws
from pairsift.models.metrics.segments import Segments
from pairsift.models.metrics.significance import BLOCKS
from pairsift.models.once import load_once
from pairsift.transforms.pieces import PiecewiseStage
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import OUTPUT, Stage
from pairsift.transforms.suite_store import SuiteSpec, load_suite
from pairsift.transforms.summarize import Summarize, read_summary, sum_by

IDF_ROWS = 1_000_000  # beyond this, idf comes from evenly spaced segments
PIECE_BYTES = {False: (150_000, 5_000_000), True: (20_000, 800_000)}  # by whether an encoder runs
SMALL_SET_PIECES = 64


def read_segments(shard: Shard) -> Segments:
    return Segments(shard.read(*shard.corpus.steps[0].columns))


def list_systems(corpus: Corpus) -> list[str]:
    parts = (pc.unique(shard.read("system")[0]).to_pylist() for shard in corpus.every_shard())
    return sorted({name for part in parts for name in part})


def _add_by(keys: list[str], parts: Iterator[pa.Table]) -> pa.Table:
    total = next(parts)
    for part in parts:
        total = sum_by(keys, pa.concat_tables([total, part]))
    return total


class CountTokens(Stage):
    """What YiSi's weights need from the whole test set."""

    name = "idf"

    def __init__(self, suite: SuiteSpec) -> None:
        super().__init__(suite)
        self.suite = suite

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Summarize("counts", self._count, partial(_add_by, ["group", "token"]))

    def _count(self, shard: Shard) -> pa.Table:
        table, step = read_segments(shard).table, -(-shard.corpus.pairs // IDF_ROWS)
        table = table.filter((table["segment"].to_numpy() - 1) % step == 0)
        first = Shard(shard.corpus, 0).read("system")["system"][0]
        counts = load_suite(self.suite).count(
            Segments(table), Segments(table.filter(pc.equal(table["system"], first)))
        )
        rows = [
            (group, token, count) for group, it in counts.items() for token, count in it.items()
        ]
        schema = pa.schema({"group": pa.string(), "token": pa.string(), "count": pa.int64()})
        return pa.table([[row[n] for row in rows] for n in range(3)], schema=schema)


class ScoreSegments(PiecewiseStage):
    """Adds a column for each metric, and its statistics as `_NAME_0` and so on."""

    name = "score"

    def __init__(self, suite: SuiteSpec) -> None:
        super().__init__(suite)
        self.suite, self.neural = suite, bool(suite.encoder or "comet" in suite.names)
        model = suite.encoder or suite.comet
        self.device = model.device if model and self.neural else "cpu"

    def cut(self, shard: Shard) -> tuple[pa.Table, list[np.ndarray]]:
        segments = read_segments(shard)
        even = segments.table["hypothesis"].nbytes / shard.share / SMALL_SET_PIECES
        return segments.table, segments.cut(int(np.clip(even, *PIECE_BYTES[self.neural])))

    def score(self, shard: Shard, piece: pa.Table, advance: Callable[[float], None]) -> pa.Table:
        if self.neural:
            from pairsift.models.encoder.hardware import use_one_thread

            use_one_thread()
        segments, suite = Segments(piece), load_suite(self.suite)
        columns = as_columns(suite.measure(segments, _load_counts(shard.corpus), sidecar.call))
        advance(1)
        return pa.table(columns | find_flaws(segments, shard.corpus.langs))


def as_columns(measured: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    columns = {}
    for name, found in measured.items():
        columns[name] = found[:, 0]
        columns |= {f"_{name}_{n}": values for n, values in enumerate(found[:, 1:].T)}
    return columns


@load_once
def _load_counts(corpus: Corpus) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for group, token, count in zip(
        *read_summary(corpus, "counts", CountTokens.name).to_pydict().values(), strict=True
    ):
        counts[group][token] = count
    return counts


class AddUpSystems(Stage):
    """Writes `segments/`, and sums the statistics by system and block of segments."""

    name = "write"

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Summarize(
            "blocks", _write_and_sum, lambda parts: _add_by(["system", "block"], parts)
        )


def _write_and_sum(shard: Shard) -> pa.Table:
    scores = (name for step in shard.corpus.steps[1:] for name in step.columns)
    table = shard.read("system", "segment", *scores)
    path = shard.corpus.path(OUTPUT, "segments", tables.part_name(shard.index, "parquet"))
    tables.write_parquet(
        path, table.select([name for name in table.column_names if name[0] != "_"])
    )
    sums = {
        name: table[name].cast(pa.float64())
        for name in table.column_names
        if name[0] == "_" or name in FLAWS
    }
    blocks = pa.table(
        {"system": table["system"], "block": (table["segment"].to_numpy() - 1) % BLOCKS} | sums
    )
    return sum_by(["system", "block"], blocks)


def read_segment_scores(corpus: Corpus, *metrics: str) -> Iterator[pa.Table]:
    return (shard.read("system", "segment", *metrics) for shard in corpus.every_shard())

"""The segments on which neighbouring systems differ most, for the report."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.evaluation import Evaluation
from pairsift.data_schemas.survey import Contrast, Disagreement
from pairsift.models.metrics.segments import reference_names
from pairsift.transforms.shard import Corpus, Shard, row_of, shard_of

SYSTEMS, EACH_WAY, SHOWN_LENGTH, MAX_SEGMENTS = 16, 4, 600, 100_000


def find_contrasts(corpus: Corpus, summary: Evaluation) -> list[Contrast]:
    """By the first metric. Of a very long test set, evenly spaced segments are compared."""
    metric, step = next(iter(summary.signatures)), -(-summary.segments // MAX_SEGMENTS)
    systems, parts = summary.best_first(metric)[:SYSTEMS], []
    for shard in corpus.every_shard():
        part = shard.read("system", "segment", "address", metric)
        part = part.filter((part["segment"].to_numpy() - 1) % step == 0)
        parts.append(part.filter(pc.field("system").isin(systems)))
    table = pa.concat_tables(parts).sort_by("segment")
    own = {
        it: table.filter(pc.field("system") == it).rename_columns({metric: "score"})
        for it in systems
    }
    chosen = {}
    for pair in pairwise(systems):
        gaps = np.subtract(*(own[it]["score"].to_numpy() for it in pair))
        order = np.argsort(-gaps, kind="stable")
        rows = [n for n in dict.fromkeys([*order[:EACH_WAY], *order[-EACH_WAY:]]) if gaps[n]]
        chosen[pair] = [[own[it].slice(n, 1).to_pylist()[0] for it in pair] for n in rows]
    texts = _read_texts(
        corpus, [it["address"] for rows in chosen.values() for row in rows for it in row]
    )

    def describe(first: dict, second: dict) -> Disagreement:
        against = dict(texts[first["address"]])
        return Disagreement(
            segment=first["segment"],
            hypotheses=(against.pop("hypothesis"), texts[second["address"]]["hypothesis"]),
            against=against,
            scores=(first["score"], second["score"]),
        )

    return [
        Contrast(systems=it, segments=[describe(*row) for row in rows])
        for it, rows in chosen.items()
    ]


def _read_texts(corpus: Corpus, addresses: list[int]) -> dict[int, dict[str, str]]:
    names = [
        *["source"] * ("source" in corpus.columns),
        *reference_names(corpus.columns)[:1],
        "hypothesis",
    ]
    found: dict[int, dict[str, str]] = defaultdict(dict)
    wanted = np.array(addresses, int)
    for index in np.unique(shard_of(wanted)).tolist():
        own = wanted[shard_of(wanted) == index]
        rows = Shard(corpus, index).read(*names).take(row_of(own)).to_pylist()
        for address, row in zip(own.tolist(), rows, strict=True):
            for name, text in row.items():
                found[address][name] = text[:SHOWN_LENGTH] + "…" * (len(text) > SHOWN_LENGTH)
    return found

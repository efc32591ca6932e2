"""What the report shows, gathered on the workers in a size that does not grow with the corpus."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairsift.data_schemas.columns import RANKED, SIDES, Reason
from pairsift.data_schemas.survey import Alignment, Band, Example, Survey
from pairsift.formats import storage, tables
from pairsift.models.alignment import align_by_table
from pairsift.models.pairs import Pairs
from pairsift.models.text.characters import decode
from pairsift.models.text.hashing import seeded_uniform
from pairsift.models.text.words import find_words
from pairsift.transforms.model_store import load_model
from pairsift.transforms.rank import Rank, kept_words
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import OUTPUT, Stage, Tasks
from pairsift.transforms.summarize import Summarize, pack, read_summary, sum_by, unpack
from pairsift.transforms.use_model import ModelStage

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec

FILE = "survey.json"
EDGES = np.array([-1, 0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])  # of the score bands
BINS, POINTS, EXAMPLES, SHOWN_LENGTH = 50, 200, 4, 400
WORDS = 4000  # those with the lowest hashes stand for the vocabulary, to within 2%


class TakeSurvey(Stage):
    name = "report"
    passes = 2

    def __init__(self, model: ModelStage, encoder: "EncoderSpec | None", count_side: str) -> None:
        super().__init__(encoder, count_side)
        self.model, self.encoder, self.count_side = model, encoder, count_side
        self.device = encoder.device if encoder else "cpu"

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        found = shards | Summarize("parts", partial(_survey, self.count_side), _merge)
        return found | self.on_device(Tasks("Describe", lambda corpus: 1, self._describe))

    def _aligner(self, corpus: Corpus) -> Callable[[str, str], Alignment]:
        if self.encoder:
            from pairsift.models.encoder.hardware import use_one_thread  # loads torch
            from pairsift.transforms.encoder_statistics import load_scorer

            use_one_thread()
            return load_scorer(corpus, self.encoder).align
        model = load_model(self.model.folder(corpus))
        return lambda *pair: align_by_table(
            model, Pairs.of(pa.table([[it] for it in pair], SIDES), corpus.langs)
        )

    def _describe(self, corpus: Corpus, task: int) -> None:
        found, align = unpack(read_summary(corpus, "parts")), self._aligner(corpus)
        counts: dict[str, dict] = {name: {} for name in ("score", "quality", "band")}
        corpora: dict[str, dict[str, int]] = {}
        for row in found["counts"].to_pylist():
            counts[row["of"]][row["bin"]] = row["pairs"]
        for row in found["reasons"].to_pylist():
            corpora.setdefault(row["origin"], {})[Reason(row["reason"]).name] = row["pairs"]
        bands = {
            n: Band(low=EDGES[n], high=EDGES[n + 1], pairs=it, examples=[])
            for n, it in counts["band"].items()
        }
        rejected: dict[str, list[Example]] = {}
        for row in found["kept"].sort_by([("score", "descending")]).to_pylist():
            bands[row["group"]].examples.append(
                Example(**row, alignment=align(row["source"], row["target"]))
            )
        for row in found["rejected"].to_pylist():
            rejected.setdefault(Reason(row["group"]).name, []).append(Example(**row))
        hashes, firsts = (it.to_numpy() for it in found["words"].columns)
        budgets = np.linspace(0, kept_words(corpus), POINTS + 1).round().astype(int)
        within = np.searchsorted(np.sort(firsts), budgets, "right") / max(len(firsts), 1)
        curve = found["curve"].sort_by("cumulative_words")
        curve = curve.take(
            np.unique(np.linspace(0, len(curve) - 1, min(len(curve), POINTS), dtype=int))
        )
        survey = Survey(
            histograms={
                it: sorted((n / BINS, pairs) for n, pairs in counts[it].items())
                for it in ("score", "quality")
            },
            score_curve=list(zip(*curve.to_pydict().values(), strict=True)),
            vocabulary_curve=list(zip(budgets.tolist(), within.tolist(), strict=True)),
            vocabulary=len(hashes)
            if len(hashes) < WORDS
            else (WORDS - 1) * 2**64 // int(hashes[-1]),
            bands=[bands[n] for n in sorted(bands, reverse=True)],
            rejected=rejected,
            corpora=corpora,
            aligned_by="the encoder's vectors" if self.encoder else "the learned translation table",
        )
        storage.write_bytes(corpus.path(FILE), survey.model_dump_json().encode())


def read_survey(corpus: Corpus) -> Survey:
    return Survey.model_validate_json(storage.read_bytes(corpus.path(FILE, step=TakeSurvey.name)))


def _survey(side: str, shard: Shard) -> pa.Table:
    """Of a shard's records, and of the range of the ranking that has the same number."""
    ranked, name = RANKED.empty_table(), tables.part_name(shard.index, "parquet")
    if storage.exists(path := shard.corpus.path(OUTPUT, "ranked", name, step=Rank.name)):
        with storage.open_bytes(path) as file:
            ranked = pq.ParquetFile(file).read(RANKED.names, use_threads=False)
    bins = {it: np.floor(ranked[it].to_numpy() * BINS).astype(int) for it in ("score", "quality")}
    bins["band"] = np.searchsorted(EDGES, ranked["score"].to_numpy(), "right") - 1
    counts = (_count(of=pa.repeat(name, len(ranked)), bin=it) for name, it in bins.items())
    points = np.linspace(
        0, len(ranked) - 1, min(len(ranked), POINTS // shard.corpus.shards + 2), dtype=int
    )
    words = find_words(decode(ranked[side])).hashes
    firsts = pa.table(
        {"hash": words.items, "at": ranked["cumulative_words"].to_numpy()[words.owners]}
    )
    records = shard.read("id", *SIDES, "reason")
    origins = (
        shard.read("origin")[0] if "origin" in shard.corpus.columns else pa.repeat("", shard.rows)
    )
    rejected = records.rename_columns({"reason": "group"})
    return pack(
        counts=pa.concat_tables(counts),
        reasons=_count(origin=origins, reason=records["reason"]),
        curve=ranked.select(["cumulative_words", "score"]).take(points),
        words=_lowest_hashes(firsts),
        kept=_examples(
            ranked.select(["id", *SIDES, "score"]).append_column("group", [bins["band"]])
        ),
        rejected=_examples(rejected).filter(pc.field("group") != int(Reason.kept)),
    )


def _merge(parts: Iterator[pa.Table]) -> pa.Table:
    total = next(parts)
    for part in parts:
        both = unpack(total, part)
        total = pack(
            counts=sum_by(["of", "bin"], both["counts"]),
            reasons=sum_by(["origin", "reason"], both["reasons"]),
            curve=both["curve"],
            words=_lowest_hashes(both["words"]),
            kept=_examples(both["kept"]),
            rejected=_examples(both["rejected"]),
        )
    return total


def _count(**keys: object) -> pa.Table:
    table = pa.table(keys)
    return sum_by(list(keys), table.append_column("pairs", [np.ones(len(table), int)]))


def _lowest_hashes(words: pa.Table) -> pa.Table:
    """Each with the first place that it has."""
    firsts = words.group_by("hash", use_threads=False).aggregate([("at", "min")])
    lowest = firsts.take(np.argsort(firsts["hash"].to_numpy())[:WORDS])
    return pa.table({"hash": lowest["hash"], "at": lowest["at_min"]})


def _examples(table: pa.Table) -> pa.Table:
    """The same few of each `group`, however the rows were divided."""
    groups = table["group"].to_numpy()
    order = np.lexsort((seeded_uniform(table["id"].to_numpy(), 0), groups))
    table = table.take(
        order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < EXAMPLES]
    )
    for side in SIDES:
        long = pc.greater(pc.utf8_length(table[side]), SHOWN_LENGTH)
        cut = pc.binary_join_element_wise(
            pc.utf8_slice_codeunits(table[side], 0, SHOWN_LENGTH), "…", ""
        )
        table = table.set_column(
            table.column_names.index(side), side, pc.if_else(long, cut, table[side])
        )
    return table

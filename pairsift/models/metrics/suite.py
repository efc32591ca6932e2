"""The metrics that a job asked for, over one encoder pass."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pairsift.data_schemas.evaluation import MetricSettings, ScoreSettings
from pairsift.data_schemas.frames import PARSE
from pairsift.data_schemas.language import parse_language
from pairsift.errors import PairsiftError
from pairsift.models.metrics import lexical, similarity
from pairsift.models.metrics.embedded import Embedded
from pairsift.models.metrics.segments import Segments, reference_names
from pairsift.models.metrics.yisi_metric import Counts, YisiMetric
from pairsift.version import __version__

if TYPE_CHECKING:
    from pairsift.models.comet.model import CometSpec
    from pairsift.models.encoder.encoder import EncoderSpec

LOT_BYTES = 100_000  # of hypotheses whose token vectors are held at once
COMETS = ("comet", "comet-tau")
TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}


class Defaults(NamedTuple):
    ngram: int
    alpha: float
    depth: float  # the layer, as a share of the encoder's


DEFAULTS = {
    "yisi0": Defaults(3, 0.7, 0),
    "yisi1": Defaults(2, 0.5, 11 / 12),
    "yisi2": Defaults(1, 0.5, 1),
    "bertscore": Defaults(1, 0.5, 11 / 12),
}


class Vectors(NamedTuple):
    table: similarity.VectorTable
    revision: str


def choose_metrics(settings: ScoreSettings, columns: Sequence[str]) -> tuple[str, ...]:
    """Raises unless the input has the columns that they need."""
    references = reference_names(list(columns))
    names: tuple[str, ...] = settings.metrics or (
        ("bleu", "chrf", "yisi1") if references else ("yisi2",)
    )
    names += ("comet",) * bool(settings.comet and not settings.metrics)
    for name in (it for it in names if it not in COMETS):  # a model says what it needs
        against = ["source"] if name.startswith("yisi2") else references[:] or ["reference"]
        if missing := [it for it in against if it not in columns]:
            raise PairsiftError(f"{name} needs a {missing[0]}")
        if name.endswith("_srl") and any(
            PARSE + it not in columns for it in ("hypothesis", *against)
        ):
            raise PairsiftError(
                f"{name} needs --system-parses and --{against[0].partition('_')[0]}-parses"
            )
        if name.startswith("yisi2") and len(settings.vectors) == 1:
            raise PairsiftError(f"{name} needs --vectors for the source and the target")
    return tuple(names)


def needs_encoder(name: str, settings: MetricSettings) -> bool:
    return name == "bertscore" or (name.startswith(("yisi1", "yisi2")) and not settings.vectors)


def as_mean(scores: np.ndarray) -> np.ndarray:
    """As `measure` gives a metric that is a mean: the score, then the score and a count."""
    return np.stack([scores, scores, np.ones(len(scores))], 1)


class Suite:
    def __init__(
        self,
        names: Sequence[str],
        settings: MetricSettings,
        encoder: "EncoderSpec | None" = None,
        vectors: Sequence[Vectors] = (),
        comet: "CometSpec | None" = None,
        tau: Mapping[str, object] | None = None,
    ) -> None:
        """A model's weights are loaded when it first scores, so counting needs no GPU.

        `tau` is TaU's part of a signature. TaU itself runs apart, over whole systems.
        """
        self.comet, self.tau = comet, tau or {}
        self.names, self.settings, self.encoder, self.vectors = names, settings, encoder, vectors
        target = parse_language(settings.langs[1])
        self.tokenizer = settings.tokenize or TOKENIZERS.get(
            target.code, "char" if target.unspaced else "13a"
        )
        self.layers = {
            name: self._layer(name, encoder)
            for name in names
            if encoder and needs_encoder(name, settings)
        }
        self.yisi = {name: self._yisi(name) for name in names if name.startswith("yisi")}

    def _layer(self, name: str, encoder: "EncoderSpec") -> int:
        usual = max(1, round(encoder.depth * DEFAULTS[name.removesuffix("_srl")].depth))
        return encoder.layer_number(usual if self.settings.layer is None else self.settings.layer)

    def _yisi(self, name: str) -> YisiMetric:
        settings, usual = self.settings, DEFAULTS[name.removesuffix("_srl")]
        alike: similarity.Similarity = similarity.contextual
        if name.startswith("yisi0"):
            alike = similarity.Substring()
        elif self.vectors:
            alike = similarity.Static(
                self.vectors[0 if name.startswith("yisi2") else -1].table, self.vectors[-1].table
            )
        return YisiMetric(
            name,
            settings.ngram or usual.ngram,
            usual.alpha if settings.alpha is None else settings.alpha,
            settings.beta if name.endswith("_srl") else 0.0,
            settings.idf,
            alike,
            self.encoder.subwords if self.encoder and name in self.layers else None,
            self.layers.get(name, 0),
        )

    def signature(self, name: str, references: int) -> str:
        if name in lexical.NAMES:
            theirs = lexical.signature(name, self.tokenizer, references)
            return f"{name}|{theirs}|pairsift:{__version__}"
        parts: dict[str, object] = {"nrefs": 0 if name.startswith("yisi2") else references}
        if metric := self.yisi.get(name):
            parts |= {
                "n": metric.ngram,
                "alpha": metric.alpha,
                "beta": metric.beta,
                "idf": "yes" if metric.idf else "no",
            }
        if self.encoder and name in self.layers:
            spec = self.encoder
            parts |= {
                "model": spec.name,
                "revision": spec.revision[:12],
                "layer": self.layers[name],
                "precision": spec.precision,
            }
        elif self.comet and name in COMETS:
            parts["nrefs"] = references * ("ref" in self.comet.inputs)
            parts |= self.comet.signature() | dict(self.tau if name == "comet-tau" else {})
        elif not name.startswith("yisi0"):
            parts["vectors"] = "+".join(it.revision for it in self.vectors)
        return "|".join(
            [name, *(f"{key}:{value}" for key, value in parts.items()), f"pairsift:{__version__}"]
        )

    def count(self, segments: Segments, once: Segments) -> dict[str, Counter[str]]:
        """The counts that `measure` needs, which add up over any split of the segments."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for metric in self.yisi.values():
            for group, found in metric.count(segments, once):
                counts[group].update(found)
        return counts

    def measure(
        self,
        segments: Segments,
        counts: Counts,
        call: Callable[..., Any] = lambda f, *a: f(*a),
        spread: Callable[..., Any] = map,
    ) -> dict[str, np.ndarray]:
        """For each metric, (rows, 1 + statistics): a row's score, then statistics that add up.

        `call` runs sacrebleu's part, which holds the GIL. `spread` maps over COMET's batches.
        """
        hypotheses, _, references = segments.texts()
        found = {}
        for name in self.names:
            if name in lexical.NAMES:
                found[name] = np.array(
                    call(lexical.statistics, name, self.tokenizer, hypotheses, references), float
                )
            elif name == "comet" and self.comet:
                found[name] = as_mean(self.comet.load().score(*segments.texts(), spread))
            elif name not in COMETS:
                found[name] = as_mean(np.zeros(len(segments)))
        for rows in segments.cut(LOT_BYTES if self.layers else 100 * LOT_BYTES):
            for name, scores in self._score_lot(segments.take(rows), counts).items():
                found[name][rows] = as_mean(scores)
        return found

    def _score_lot(self, lot: Segments, counts: Counts) -> dict[str, np.ndarray]:
        # bert-score puts a space before RoBERTa's first word, so there it needs its own pass.
        apart = bool(self.encoder and self.encoder.subwords.byte_level)
        shared = self._embed(lot, [it for it in self.layers if not (apart and it == "bertscore")])
        scores = {name: it.score(lot, counts, shared) for name, it in self.yisi.items()}
        if "bertscore" in self.layers and (
            own := self._embed(lot, ["bertscore"], " ") if apart else shared
        ):
            hypotheses, layer = lot.text("hypothesis"), self.layers["bertscore"]
            each = [own.bertscores(hypotheses, lot.text(it), layer) for it in lot.references]
            scores["bertscore"] = np.max(each, axis=0)
        return scores

    def _embed(self, lot: Segments, names: Sequence[str], leading: str = "") -> Embedded | None:
        """One pass over the sentences and layers that these metrics read."""
        if not self.encoder or not names:
            return None
        sentences = (it for name in names for it in self._sentences(name, lot))
        return Embedded(
            self.encoder.load(), sentences, sorted({self.layers[it] for it in names}), leading
        )

    def _sentences(self, name: str, lot: Segments) -> Iterator[str]:
        metric = self.yisi.get(name)
        for column in ("hypothesis", *(metric.counterparts(lot) if metric else lot.references)):
            yield from metric.sentences(lot, column) if metric else lot.text(column)

    def from_totals(self, name: str, totals: np.ndarray) -> np.ndarray:
        """A system's score from each row of summed statistics."""
        if name in lexical.NAMES:
            return np.array(lexical.from_totals(name, self.tokenizer, totals.tolist()))
        return totals[:, 0] / totals[:, 1]

"""The features that need no neural network."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.features import Scorer
from pairsift.data_schemas.settings import MAX_LENGTH
from pairsift.formats.extras import require_extra
from pairsift.models.pairs import Pairs
from pairsift.transforms.model_store import load_model
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage
from pairsift.transforms.use_model import ModelStage


class AddFeatures(Stage):
    """Cheap evidence, word alignment and fluency, and the vector scorers that are named.

    YiSi-1 reads the input's column `translation`, or without one, `Translate`'s.
    """

    name = "features"
    reads = ("learn", "model", "translate")

    def __init__(
        self,
        model: ModelStage,
        scorers: Sequence[Scorer] = (),
        translation: str | None = None,
        translated: str = "source",
    ) -> None:
        super().__init__(sorted(scorers), translation, translated)
        self.model, self.scorers = model, scorers
        self.translation, self.translated = translation, translated

    def check(self, corpus: Corpus) -> None:
        self._translation_column(corpus)

    def _translation_column(self, corpus: Corpus) -> str:
        given = self.translation
        return require_extra(given, corpus.columns, "--translation") if given else "translation"

    def columns(self, shard: Shard) -> pa.Table:
        pairs = Pairs.of(shard.read_kept(*SIDES), shard.corpus.langs)
        if "translation" in self.scorers:
            sentences = shard.read_kept(self._translation_column(shard.corpus)).column(0)
            pairs = pairs.with_translation(
                pc.utf8_slice_codeunits(sentences, 0, MAX_LENGTH), self.translated
            )
        columns = load_model(self.model.folder(shard.corpus)).score(pairs, self.scorers)
        table = pa.table({name: pa.array(it, from_pandas=True) for name, it in columns.items()})
        return shard.spread(table, shard.kept())

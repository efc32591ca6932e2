"""The training files of `filter --words`, written on a worker."""

import apache_beam as beam

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import BudgetRule, SelectSettings
from pairsift.data_schemas.summary import Selection
from pairsift.formats import storage
from pairsift.models.selection import Ranking, write_selection
from pairsift.transforms.account import read_counts
from pairsift.transforms.rank import Rank
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import OUTPUT, Stage, Tasks

DESCRIPTION = "selection.json"


class Select(Stage):
    name = "select"

    def __init__(
        self, words: int, rule: BudgetRule, langs: tuple[str, str], count_side: str
    ) -> None:
        super().__init__(words, rule, langs, count_side)
        self.words, self.rule, self.langs, self.count_side = words, rule, langs, count_side

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Tasks("Write", lambda corpus: 1, self._write)

    def _write(self, corpus: Corpus, task: int) -> None:
        endings = self.langs if len({code.lower() for code in self.langs}) == 2 else SIDES
        names, run = tuple(f"train.{it}" for it in endings), corpus.path(OUTPUT, step=Rank.name)
        to = tuple(corpus.path(OUTPUT, name) for name in names)
        limits = SelectSettings(run=run, to=to, words=self.words, budget_rule=self.rule)
        kept = read_counts(corpus)["kept"]
        found = write_selection(
            Ranking(storage.join(run, "ranked"), kept, self.count_side, self.langs), limits
        )
        found.files = names
        storage.write_bytes(corpus.path(DESCRIPTION), found.model_dump_json().encode())


def read_selection(corpus: Corpus) -> Selection:
    return Selection.model_validate_json(
        storage.read_bytes(corpus.path(DESCRIPTION, step=Select.name))
    )

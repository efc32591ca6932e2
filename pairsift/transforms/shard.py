"""What Beam carries: small references to Arrow tables in the run's work folder.

Each step adds columns to a shard, in a file of its own with the shard's rows in order. Text is
written once. A column whose name starts with an underscore is left out of the results.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.language import Language
from pairsift.formats import storage, tables
from pairsift.models.text.characters import decode
from pairsift.models.text.words import count_budget_words

INDEX = "index.json"
ROW_BITS = 24  # an address is a shard's index and then a row in it, so it sorts as `id` does


@dataclass(frozen=True)
class Step:
    """A stage with its input and settings fixed."""

    name: str
    key: str  # a hash of the input and settings
    passes: int = 1  # rounds of tasks, for the progress bar
    columns: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.key}"


@dataclass(frozen=True)
class Corpus:
    work: str
    langs: tuple[Language, Language]
    shards: int
    pairs: int
    steps: tuple[Step, ...]  # the last one may be under way
    clock: float  # when the last finished step ended
    manifest: str  # the file that ingestion left, relative to the work folder

    def step(self, name: str) -> Step:
        return next(step for step in reversed(self.steps) if step.name == name)

    def path(self, *names: str, step: str | None = None) -> str:
        """A file of the named step, or of the current one."""
        return storage.join(self.work, (self.step(step) if step else self.steps[-1]).folder, *names)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for step in self.steps for name in step.columns))

    def every_shard(self) -> list["Shard"]:
        return [Shard(self, index) for index in range(self.shards)]


@dataclass(frozen=True)
class Shard:
    corpus: Corpus
    index: int

    @property
    def rows(self) -> int:
        return self._entry()[1]

    @property
    def first_id(self) -> int:
        return self._entry()[2]

    @property
    def text_file(self) -> str:
        """Relative to the work folder."""
        return self._entry()[0]

    @property
    def share(self) -> float:
        """Of the corpus."""
        return self.rows / self.corpus.pairs

    def read(self, *columns: str) -> pa.Table:
        """Each column as the latest step left it. `id` and `address` are always there."""
        found: dict[str, Any] = {
            name: first + np.arange(self.rows)
            for name, first in (("address", self.index << ROW_BITS), ("id", self.first_id))
            if name in columns
        }
        for step in reversed(self.corpus.steps):
            if names := [name for name in step.columns if name in columns and name not in found]:
                table = tables.read_table(self.file_of(step), names)
                found.update(zip(table.column_names, table.columns, strict=True))
        return pa.table({name: found[name] for name in columns})

    def kept(self) -> np.ndarray:
        """True for each row that no step has rejected so far."""
        return self.read("reason")["reason"].to_numpy() == Reason.kept

    def read_kept(self, *columns: str) -> pa.Table:
        return self.read(*columns).filter(self.kept())

    def rejecting(self, rows: np.ndarray, why: Reason) -> pa.Table:
        """A new `reason` column, in which those of the masked `rows` that were kept are not."""
        reason = self.read("reason")["reason"].to_numpy()
        return pa.table({"reason": np.where((reason == Reason.kept) & rows, np.uint8(why), reason)})

    def budget_words(self, side: str) -> np.ndarray:
        """Of each kept pair."""
        unspaced = self.corpus.langs[SIDES.index(side)].unspaced
        return count_budget_words(decode(self.read_kept(side)[side]), unspaced)

    def spread(self, table: pa.Table, rows: np.ndarray) -> pa.Table:
        """`table` placed at `rows` (indices or a mask) of the shard, with nulls elsewhere."""
        places = np.full(self.rows, -1)
        places[rows] = np.arange(len(table))
        return table.take(pa.array(places, mask=places < 0))

    def file_of(self, step: Step) -> str:
        if step == self.corpus.steps[0]:
            return storage.join(self.corpus.work, self.text_file)
        return storage.join(self.corpus.work, step.folder, tables.part_name(self.index, "arrow"))

    def _entry(self) -> tuple[str, int, int]:
        return read_index(self.corpus.path(INDEX, step=self.corpus.steps[0].name))[self.index]


@lru_cache(maxsize=4)
def read_index(path: str) -> list[tuple[str, int, int]]:
    """Each shard's file, row count and first id. The path has a hash of them, so it can be kept."""
    return json.loads(storage.read_bytes(path))


def shard_of(addresses: np.ndarray) -> np.ndarray:
    return addresses >> ROW_BITS


def row_of(addresses: np.ndarray) -> np.ndarray:
    return addresses & ((1 << ROW_BITS) - 1)

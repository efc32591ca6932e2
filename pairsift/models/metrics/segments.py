"""Hypotheses with all that they are judged against, a row for each."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.frames import PARSE, Parse, Role
from pairsift.models.lots import cut_between_groups


def reference_names(columns: list[str] | tuple[str, ...]) -> list[str]:
    return [name for name in columns if name.startswith("reference")]


@dataclass(frozen=True)
class Segments:
    """The table has `system`, `segment`, `hypothesis`, and may have `source` and references."""

    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    @property
    def references(self) -> list[str]:
        return reference_names(self.table.column_names)

    def take(self, rows: np.ndarray) -> "Segments":
        return Segments(self.table.take(rows))

    def text(self, column: str) -> list[str]:
        return self.table[column].to_pylist()

    def texts(self) -> tuple[list[str], list[str] | None, list[list[str]]]:
        """The hypotheses, the sources if there are any, and each translator's references."""
        sources = self.text("source") if "source" in self.table.column_names else None
        return self.text("hypothesis"), sources, list(map(self.text, self.references))

    def parses(self, column: str) -> list[Parse]:
        found = map(json.loads, self.text(PARSE + column))
        return [
            Parse(words, [[Role(*role) for role in it] for it in frames]) for words, frames in found
        ]

    def cut(self, size: int) -> list[np.ndarray]:
        """Rows in lots of about `size` bytes of hypotheses, keeping each segment's together."""
        costs = pc.binary_length(self.table["hypothesis"]).to_numpy() + 20
        groups = np.unique(self.table["segment"].to_numpy(), return_inverse=True)[1]
        return cut_between_groups(groups, costs, size)

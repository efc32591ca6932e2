"""What one task reads: a file, or a range of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import EXTRA_PREFIX, SIDES
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats.lines import LineReader, Lines, Span, Tally, decode_cells


@dataclass
class Part:
    settings: InputSettings
    format: str
    side: int = 0  # which of two aligned files
    span: Span | None = None  # of bytes, or of Parquet's row groups
    tally: Tally = field(default_factory=Tally)

    @property
    def path(self) -> str:
        return self.settings.inputs[self.side]

    @property
    def at_start(self) -> bool:
        return not self.span or not self.span[0]

    def lines(self) -> LineReader:
        reader = LineReader(self.path, self.settings.encoding, span=self.span)
        self.tally = reader.tally
        return reader

    def head(self) -> Lines:
        """The file's first lines, whichever range this is."""
        none = Lines(pa.array([], pa.string()), np.zeros(0, np.uint8))
        return next(iter(LineReader(self.path, self.settings.encoding)), none)


def as_records(
    source: pa.Array, target: pa.Array, extras: Mapping[str, pa.Array], reason: np.ndarray | int = 0
) -> pa.Table:
    """What every reader gives. Text that has not been through a `LineReader` is checked here."""
    sides = [decode_cells(it.cast(pa.binary()).fill_null(b"")) for it in (source, target)]
    own = np.where(sides[0].reason, sides[0].reason, sides[1].reason)
    columns = {name: side.text for name, side in zip(SIDES, sides, strict=True)}
    columns["reason"] = np.where(reason, reason, own).astype(np.uint8)
    return pa.table(columns | {EXTRA_PREFIX + name: cells for name, cells in extras.items()})

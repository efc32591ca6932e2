"""The input's other columns, read as scores or as labels."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import EXTRA_PREFIX
from pairsift.data_schemas.settings import InputSettings
from pairsift.errors import PairsiftError
from pairsift.formats.corpus import read_source, regroup
from pairsift.formats.sources import find_sources

MAX_LABELS = 100_000
MISSING = pa.array(["", "na", "n/a", "nan", "null", "none", "-"])
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2}|e-\d{3})?$"
# ParaCrawl's letters: valid, free; misaligned, wrong language; and three that say neither.
LABELS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "good", "v", "f"], 1.0),
    **dict.fromkeys(["0", "0.0", "-1", "false", "no", "bad", "a", "l"], 0.0),
    **dict.fromkeys(["", "e", "mt", "t"], np.nan),
}


def find_extra(name: str, columns: Iterable[str]) -> str | None:
    """The input column that a user's name or number means."""
    known = {it.casefold(): it for it in columns}
    name = f"column_{name}" if name.isdecimal() else name.strip().casefold()
    # `ranked/` calls it input_NAME if NAME is one of our own.
    return known.get(EXTRA_PREFIX + name) or known.get(EXTRA_PREFIX + name.removeprefix("input_"))


def require_extra(name: str, columns: Iterable[str], option: str) -> str:
    columns = [it for it in columns if it.startswith(EXTRA_PREFIX)]
    if found := find_extra(name, columns):
        return found
    listed = ", ".join(it.removeprefix(EXTRA_PREFIX) for it in columns[:20]) or "none"
    raise PairsiftError(
        f"{option}: there is no column {name!r}. The input's other columns: {listed}"
    )


def as_numbers(cells: pa.ChunkedArray, name: str) -> np.ndarray:
    """NaN for an empty cell. A comma is a decimal mark."""
    if pa.types.is_floating(cells.type):
        return cells.to_numpy()
    text = pc.replace_substring(
        pc.utf8_lower(pc.utf8_trim(cells.fill_null(""), ' \xa0"')), ",", "."
    )
    text = pc.if_else(pc.is_in(text, MISSING), None, pc.replace_substring(text, "\u2212", "-"))
    bad = cells.filter(pc.invert(pc.match_substring_regex(text, NUMBER)))
    if len(bad):
        raise PairsiftError(
            f"the column {name!r} holds {bad[0].as_py()[:50]!r}, which is not a number"
        )
    return text.cast(pa.float64()).to_numpy()


def read_labels(path: str, langs: tuple[str, str], encoding: str) -> tuple[pa.Table, np.ndarray]:
    """The judged pairs of a table with a `label` column, and 1 or 0 for each."""
    sources = find_sources(InputSettings(inputs=(path,), langs=langs, encoding=encoding))
    tables = (table for source in sources for table in read_source(source))
    if (table := next(regroup(tables, MAX_LABELS + 1, 2**31), None)) is None:
        raise PairsiftError(f"{path} holds no records")
    if len(table) > MAX_LABELS:
        raise PairsiftError(f"{path} has more than {MAX_LABELS:,} pairs; use a sample")
    table = table.filter(pc.equal(table["reason"], 0))
    column = find_extra("3", table.column_names) or require_extra("label", table.column_names, path)
    cells = [(cell or "").strip(' "').lower() for cell in table[column].to_pylist()]
    if unknown := [cell for cell in cells if cell not in LABELS]:
        raise PairsiftError(
            f"{path} has the label {unknown[0][:50]!r}; use 1 for good and 0 for bad"
        )
    labels = np.array([LABELS[cell] for cell in cells])
    if not (labels == 0).any() or not (labels == 1).any():
        raise PairsiftError(f"{path} needs both good and bad pairs")
    return table.filter(np.isfinite(labels)), labels[np.isfinite(labels)]

"""A table whose columns are found by name: TSV, CSV or Parquet."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.delimited import SEPARATORS, is_quoted, parse_quoted
from pairsift.formats.layout import MAX_COLUMNS
from pairsift.formats.lines import LineReader
from pairsift.formats.parquet import column_as_text, open_parquet, read_batches

TITLE_ROWS = 20
SHORT_NAMES = {"src": "source", "mt": "hypothesis", "ref": "reference"}  # as in COMET's tables


def read_named(path: str, required: Collection[str], encoding: str = "utf-8") -> Iterator[pa.Table]:
    """Every column as text, under its name in lower case. Blank rows are left out."""
    parquet = storage.is_folder(path) or path.lower().endswith(".parquet")
    for table in _read_parquet(path) if parquet else _read_text(path, required, encoding):
        names = _usual_names(table.column_names)
        if wrong := [name for name in required if names.count(name) != 1]:
            raise PairsiftError(
                f"{path} needs one column named {wrong[0]}; it has {', '.join(names[:20])}"
            )
        yield table.rename_columns(names)


def _usual_names(cells: Iterable[str]) -> list[str]:
    names = [cell.strip().strip(' "').lower() for cell in cells]
    return [name if SHORT_NAMES.get(name, name) in names else SHORT_NAMES[name] for name in names]


def _read_parquet(path: str) -> Iterator[pa.Table]:
    names = [it for it in storage.list_files(path) if it.endswith(".parquet")] or [""]
    for name in names:
        # A data set may keep a column in its folders' names, as in system=A/part-0.parquet.
        fixed = dict(part.split("=", 1) for part in name.split("/")[:-1] if "=" in part)
        with open_parquet(storage.join(path, name) if name else path) as file:
            for batch in read_batches(file, path):
                own = dict(zip(batch.schema.names, map(column_as_text, batch.columns), strict=True))
                yield pa.table({key: [unquote(it)] * len(batch) for key, it in fixed.items()} | own)


def _read_text(path: str, required: Collection[str], encoding: str) -> Iterator[pa.Table]:
    blocks = iter(LineReader(path, encoding, strict=True))
    first = next(blocks, None)
    top = first.text[:TITLE_ROWS].to_pylist() if first else []
    cells = (set(_usual_names(re.split(f"[{SEPARATORS}]", line)[:MAX_COLUMNS])) for line in top)
    skip = next((n for n, names in enumerate(cells) if names.issuperset(required)), None)
    if first is None or skip is None:
        raise PairsiftError(f"{path} needs a header with the columns {', '.join(required)}")
    separator, first = max(SEPARATORS, key=top[skip].count), first.cut(skip)
    if separator == "\t" and not is_quoted(first):
        batches = (pc.split_pattern(it.text, "\t") for it in chain([first], blocks))
    else:
        batches = (it.cells for it in parse_quoted(first, blocks, separator, path))
    header: list[str] = []
    numbers = count(skip + 1)
    for batch in batches:
        rows = []
        for row, number in zip(batch.to_pylist(), numbers, strict=False):
            if not header:
                header = row[: max(n for n, it in enumerate(row) if it.strip()) + 1]
            elif any(map(str.strip, row)):
                if len(row) < len(header) or any(map(str.strip, row[len(header) :])):
                    raise PairsiftError(
                        f"row {number:,} of {path} has {len(row)} columns, not {len(header)}"
                    )
                rows.append(row)
        if len(header) > MAX_COLUMNS:
            raise PairsiftError(f"{path} has more than {MAX_COLUMNS:,} columns")
        if rows:
            yield pa.table([[row[n] for row in rows] for n in range(len(header))], header)

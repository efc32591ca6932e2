"""A table whose columns are found by name: TSV, CSV or Parquet."""

import csv
import os
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.lines import LineReader
from pairsift.formats.tsv import is_quoted

BATCH_ROWS = 10_000
TITLE_ROWS = 20


def read_named(path: str, required: Collection[str], encoding: str = "utf-8") -> Iterator[pa.Table]:
    """Every column as text, under its name in lower case. Blank rows are left out."""
    parquet = os.path.isdir(path) or path.lower().endswith(".parquet")
    for table in _read_parquet(path) if parquet else _read_text(path, required, encoding):
        names = [name.strip().lower() for name in table.column_names]
        if wrong := [name for name in required if names.count(name) != 1]:
            raise PairsiftError(
                f"{path} needs one column named {wrong[0]}; it has {', '.join(names[:20])}"
            )
        yield table.rename_columns(names)


def _read_parquet(path: str) -> Iterator[pa.Table]:
    names = [it for it in storage.list_files(path) if it.endswith(".parquet")] or [""]
    for name in names:
        # A data set may keep a column in its folders' names, as in system=A/part-0.parquet.
        fixed = dict(part.split("=", 1) for part in name.split("/")[:-1] if "=" in part)
        with storage.open_bytes(storage.join(path, name) if name else path) as file:
            try:
                for batch in pq.ParquetFile(file).iter_batches(BATCH_ROWS):
                    flat = {
                        it.name: batch[it.name].cast(pa.string())
                        for it in batch.schema
                        if not pa.types.is_nested(it.type)
                    }
                    yield pa.table(
                        {key: [unquote(it)] * len(batch) for key, it in fixed.items()} | flat
                    )
            except pa.ArrowException as error:
                raise PairsiftError(f"{path} cannot be read as Parquet: {error}") from None


def _read_text(path: str, required: Collection[str], encoding: str) -> Iterator[pa.Table]:
    blocks = (lines.text for lines in LineReader(path, encoding, strict=True))
    first = next(blocks, pa.array([], pa.string()))
    top = first[:TITLE_ROWS].to_pylist()
    cells = ({cell.strip(' "').lower() for cell in re.split("[\t,;]", line)} for line in top)
    skip = next((n for n, names in enumerate(cells) if names.issuperset(required)), None)
    if skip is None:
        raise PairsiftError(f"{path} needs a header with the columns {', '.join(required)}")
    separator = max("\t,;", key=top[skip].count)
    lines = (line for block in chain([first[skip:]], blocks) for line in block.to_pylist())
    plain = separator == "\t" and not is_quoted(first)
    rows = (
        (line.split("\t") for line in lines)
        if plain
        else csv.reader((f"{it}\n" for it in lines), delimiter=separator)
    )
    try:
        header, numbered = (
            next(rows),
            (it for it in enumerate(rows, skip + 2) if any(map(str.strip, it[1]))),
        )
        while batch := list(islice(numbered, BATCH_ROWS)):
            for number, row in batch:
                if len(row) < len(header) or any(row[len(header) :]):
                    raise PairsiftError(
                        f"row {number:,} of {path} has {len(row)} columns, not {len(header)}"
                    )
            yield pa.table([[row[n] for _, row in batch] for n in range(len(header))], header)
    except csv.Error as error:
        raise PairsiftError(f"{path} cannot be read as CSV: {error}") from None

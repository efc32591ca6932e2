"""JSON Lines: an object on each line, flat or with Hugging Face's `translation` field."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import Reason
from pairsift.errors import PairsiftError
from pairsift.formats.layout import MAX_COLUMNS, SAMPLE_ROWS, TRANSLATION, find_text_fields, lift
from pairsift.formats.lines import Lines
from pairsift.formats.part import Part, as_records


def read_jsonl(part: Part) -> Iterator[pa.Table]:
    keys = None
    for lines in part.lines():
        keys = keys or _find_keys(lines if part.at_start else part.head(), part)
        records, reason, _ = _parse(lines, part.path)
        names = dict.fromkeys(chain.from_iterable(records))
        if len(names) > MAX_COLUMNS:
            raise PairsiftError(f"{part.path} has more than {MAX_COLUMNS:,} fields")
        source, target = ([it.get(key) for it in records] for key in keys)
        for row, pair in enumerate(zip(source, target, strict=True)):
            if not reason[row] and any(isinstance(it, dict | list) for it in pair):
                reason[row] = Reason.malformed
            if reason[row] and not records[row]:
                source[row] = lines.text[row].as_py()
        extras = {
            name.encode(errors="replace").decode(): as_text([it.get(name) for it in records])
            for name in names
            if name not in keys
        }
        yield as_records(_as_bytes(source), _as_bytes(target), extras, reason)


def _parse(lines: Lines, path: str) -> tuple[list[dict], np.ndarray, bool]:
    """Each line's fields, its reason, and whether any had a `translation`."""
    records, reason, nested = [], lines.reason.copy(), False
    for row, line in enumerate(lines.text.to_pylist()):
        try:
            record = json.loads(line, strict=False) if line.strip() else {}
        except ValueError:
            record = None
        except RecursionError:
            raise PairsiftError(f"{path} has a record that is nested too deeply") from None
        if not isinstance(record, dict):
            record, reason[row] = {}, reason[row] or Reason.malformed
        elif isinstance(record.get(TRANSLATION), dict):
            record, nested = lift(record.pop(TRANSLATION), record), True
        records.append(record)
    return records, reason, nested


def _find_keys(head: Lines, part: Part) -> list[str]:
    records, reason, nested = _parse(head.cut(0, SAMPLE_ROWS), part.path)
    records, bad = (
        list(filter(None, records)),
        np.isin(reason, [Reason.malformed, Reason.line_too_long]),
    )
    if not records or bad.sum() > len(records):
        raise PairsiftError(
            f"{part.path} is not JSON Lines, with an object of at most 1 MiB on each line: "
            f"see line {bad.argmax() + 1:,}"
        )
    names = list(dict.fromkeys(chain.from_iterable(records)))[: MAX_COLUMNS + 1]
    rows = [[_spell(it.get(name)) or "" for name in names] for it in records[:100]]
    return [names[n] for n in find_text_fields(names, rows, part.settings, nested)]


def _spell(value: Any) -> str | None:
    plain = value is None or isinstance(value, str)
    return value if plain else json.dumps(value, ensure_ascii=False, default=str)


def _as_bytes(values: list, errors: str = "surrogatepass") -> pa.Array:
    """JSON can spell half a character, which is then found not to decode."""
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowException, UnicodeError, OverflowError):
        cells = (it and it.encode(errors=errors) for it in map(_spell, values))
        return pa.array(cells, pa.binary())


def as_text(values: list) -> pa.Array:
    """Strings as they are, and anything else as JSON."""
    return _as_bytes(values, "backslashreplace").cast(pa.string())

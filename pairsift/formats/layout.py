"""Where a table keeps its text: the header, the two text columns and the others."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pairsift.data_schemas.language import find_language, names_of, parse_language
from pairsift.data_schemas.settings import InputSettings
from pairsift.errors import PairsiftError

MAX_COLUMNS = SAMPLE_ROWS = 1000
TRANSLATION = "translation"  # Hugging Face's field, which maps each language to its text
SOURCE_NAMES = {"source", "src", "source_text", "src_text", "source_sentence"}
TARGET_NAMES = {"target", "tgt", "trg", "target_text", "tgt_text", "target_sentence"}
TEXT_AFFIX = re.compile(r"^(text|sentence)[_.-]|[_.-](text|sentence)$")
NOT_TEXT = re.compile(r"(https?|ftp)://\S+|www\.\S+|[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)

Row = Sequence[str]
T = TypeVar("T")


@dataclass(frozen=True)
class Layout:
    skip: int  # rows before the first record
    names: tuple[str, ...]  # one for each column
    text: tuple[int, int]  # the source's and the target's column, from 0

    def extras(self) -> list[tuple[int, str]]:
        return [it for it in enumerate(unique_names(self.names)) if it[0] not in self.text]


def unique_names(names: Iterable[str]) -> list[str]:
    """A name that is taken gets its column's number."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        while name in found:
            name += f"_{number}"
        found[name] = None
    return list(found)


def lift(translations: dict[str, T], others: dict[str, T]) -> dict[str, T]:
    """One record of both. `id` is Indonesian too, so the languages keep their names."""
    values = [*translations.values(), *others.values()]
    return dict(zip(unique_names([*translations, *others]), values, strict=True))


def find_text_fields(
    names: Row, rows: Sequence[Row], settings: InputSettings, by_language: bool
) -> tuple[int, int]:
    """For a format whose records name their fields."""
    listed = ", ".join(repr(name[:30]) for name in names[:20])
    if sum(bool(name.strip()) for name in names) < 2 or (
        by_language and not (settings.columns or _named_columns(names, settings))
    ):
        raise PairsiftError(
            f"{settings.inputs[0]} has no fields for {' and '.join(settings.langs)}; "
            f"it has {listed}"
        )
    return find_layout([names, *rows], settings.model_copy(update={"header": True})).text


def find_layout(rows: Sequence[Row], settings: InputSettings, separator: str = "\t") -> Layout:
    """From the first rows of a table."""
    path = settings.inputs[0]
    filled = [row for row in rows if any(cell.strip() for cell in row)]
    if not filled:
        return Layout(0, ("source", "target"), (0, 1))
    # A title above the header fills one cell, so the header is the first row that fills more.
    first = next((n for n, row in enumerate(rows) if sum(bool(c.strip()) for c in row) > 1), 0)
    header = [cell.strip().strip('"') for cell in rows[first][: MAX_COLUMNS + 1]]
    named = _named_columns(header, settings)
    if named and settings.header is None and not first:
        _check_not_a_menu(header, named, settings)
    if not named and settings.header is None:
        _check_no_later_header(rows, first, settings)
    by_name = settings.columns and not all(column.isdecimal() for column in settings.columns)
    if settings.header or (settings.header is None and (named or by_name)):
        skip, names = first + 1, header
    else:
        skip, names, named = 0, [""] * _usual_width(filled), None
    if len(names) > MAX_COLUMNS:
        raise PairsiftError(f"{path} has more than {MAX_COLUMNS:,} columns")
    records = filled[filled.index(rows[first]) + 1 :] if skip else filled
    if len(names) < 2 or (len(records) > 9 and _usual_width(records) < 2):
        raise PairsiftError(
            f"{path} has no tabs between its columns. If it is a CSV, give --format csv; "
            "if it holds one language, name the other's file too, with --format text."
            if separator == "\t"
            else f"{separator!r} does not divide {path} into columns; name its --separator"
        )
    names = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    if separator != "\t" and 2 * sum(len(row) != len(names) for row in records) > len(records) + 1:
        raise PairsiftError(f"{separator!r} divides {path} unevenly; name its --separator")
    source, target = named or (0, 1)
    if settings.columns:
        source, target = (_column_number(column, names, path) for column in settings.columns)
    if source == target:
        raise PairsiftError("--columns names the same column twice")
    layout = Layout(skip, tuple(names), (source, target))
    _check_text(layout, records, path)
    return layout


def _usual_width(rows: Sequence[Row]) -> int:
    """The greatest width that a tenth of the rows reach."""
    widths = sorted((len(row) for row in rows), reverse=True)
    return widths[len(widths) // 10]


def _named_columns(header: Row, settings: InputSettings) -> tuple[int, int] | None:
    """The columns headed with the two languages, or else `source` and `target`."""
    names = [re.sub(r"[\s-]+", "_", name.casefold()) for name in header]
    by_language = [_language_column(header, spelling) for spelling in settings.langs]
    by_role = [
        next((n for n, name in enumerate(names) if name in role), None)
        for role in (SOURCE_NAMES, TARGET_NAMES)
    ]
    for source, target in (by_language, by_role):
        if source is not None and target is not None and source != target:
            return source, target
    return None


def _check_no_later_header(rows: Sequence[Row], first: int, settings: InputSettings) -> None:
    for number, row in enumerate(rows[first + 1 : first + 4], first + 2):
        names = {cell.strip(' "').casefold() for cell in row}
        if names >= {"source", "target"} or names >= {code.casefold() for code in settings.langs}:
            raise PairsiftError(
                f"line {number} of {settings.inputs[0]} looks like the header, but line "
                f"{first + 1} could be a pair. Remove the lines above, or give --no-header."
            )


def _check_not_a_menu(header: Row, named: tuple[int, int], settings: InputSettings) -> None:
    """Web pages list languages by their own names, so "Deutsch, English" may well be a record."""
    cells = [header[number] for number in named]
    own = [names_of(parse_language(spelling).code)[1] for spelling in settings.langs]
    if [cell.casefold() for cell in cells] == own:
        raise PairsiftError(
            f"the first row of {settings.inputs[0]}, {cells[0]!r} and {cells[1]!r}, could be a "
            "header or a pair. Say which, with --header or --no-header."
        )


def _language_column(header: Row, spelling: str) -> int | None:
    code = parse_language(spelling).code
    names = [name.casefold() for name in header]
    if spelling.casefold() in names:
        return names.index(spelling.casefold())
    for number, name in enumerate(names):
        language = find_language(TEXT_AFFIX.sub("", name)) if len(name) < 30 else None
        if (language and language.code == code) or name in names_of(code):
            return number
    return None


def _column_number(column: str, names: Row, path: str) -> int:
    folded = [name.casefold() for name in names]
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    if Counter(folded)[column.strip().casefold()] == 1:
        return folded.index(column.strip().casefold())
    found = ", ".join(f"{number} {name[:30]!r}" for number, name in enumerate(names[:20], 1))
    raise PairsiftError(f"--columns: {path} has no single column {column!r}; it has {found}")


def _check_text(layout: Layout, records: Sequence[Row], path: str) -> None:
    whole = [row for row in records if len(row) > max(layout.text)]
    wrong = [
        column
        for column in layout.text
        if sum(bool(NOT_TEXT.fullmatch(row[column].strip())) for row in whole) > 0.9 * len(whole)
    ]
    # With no other column to choose, numbers on both sides are just bad pairs.
    if wrong and (len(layout.names) > 2 or (len(wrong) == 1 and len(whole) > 9)):
        cells = list(zip(layout.names, whole[0], strict=False))[:20]
        shown = (f"  {n} {name}: {cell[:60]!r}" for n, (name, cell) in enumerate(cells, 1))
        raise PairsiftError(
            f"column {wrong[0] + 1} of {path} holds URLs or numbers, not sentences. "
            "Choose the text columns with --columns, or for this file alone, by adding "
            "them to its name as in crawl.tsv#3,4:\n" + "\n".join(shown)
        )

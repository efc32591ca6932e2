"""A test set with its systems' outputs, as shards with a row for each system and segment."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.evaluation import MAX_SYSTEMS, TestSetSettings
from pairsift.data_schemas.frames import PARSE
from pairsift.data_schemas.settings import MAX_LENGTH
from pairsift.errors import PairsiftError
from pairsift.formats.aligned import zip_lines
from pairsift.formats.corpus import SHARD_ROWS, regroup
from pairsift.formats.endings import bare_name
from pairsift.formats.lines import LineReader
from pairsift.formats.named_table import read_named
from pairsift.formats.parses import parses_for


def system_name(path: str) -> str:
    return re.sub(r"(?i)\.txt$", "", bare_name(path))


def read_test_set(settings: TestSetSettings, rows: int = SHARD_ROWS) -> Iterator[pa.Table]:
    """Shards of `system`, `segment` (from 1), `hypothesis`, and any `source` and references."""
    tables = (
        _read_table(settings.table, settings.encoding) if settings.table else _read_files(settings)
    )
    found = False
    for shard in regroup(tables, rows, text=("hypothesis",)):
        found = True
        yield shard
    if not found:
        raise PairsiftError(f"{settings.table or settings.systems[0]} holds no segments")


def _check_lengths(text: pa.Array | pa.ChunkedArray, where: str, before: int) -> None:
    if (long := np.asarray(pc.utf8_length(text)) > MAX_LENGTH).any():
        raise PairsiftError(
            f"{where}: segment {before + long.argmax() + 1:,} is over {MAX_LENGTH:,} characters"
        )


def _read_files(settings: TestSetSettings) -> Iterator[pa.Table]:
    names = list(map(system_name, settings.systems))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise PairsiftError(
            f"two systems' files are named {repeated[0]}; a system is known by its file's name"
        )
    shared = {f"reference_{n}": path for n, path in enumerate(settings.references, 1)}
    shared |= {"source": settings.source} if settings.source else {}
    paths, count = [*shared.values(), *settings.systems], 0
    parse_paths = [
        *(settings.reference_parses or [None] * len(settings.references)),
        *[settings.source_parses] * bool(settings.source),
        *(settings.system_parses or [None] * len(names)),
    ]
    parses = {
        n: parses_for(
            parsed, (line for block in LineReader(path, settings.encoding) for line in block.text)
        )
        for n, (path, parsed) in enumerate(zip(paths, parse_paths, strict=True))
        if parsed
    }
    readers = [LineReader(path, settings.encoding, strict=True) for path in paths]
    for block in zip_lines(readers, paths, most=max(1, SHARD_ROWS // len(names))):
        size = len(block[0].text)
        for path, lines in zip(paths, block, strict=True):
            _check_lengths(lines.text, path, count)
        # Segment by segment, so that a shard holds every system's translation of its sentences.
        segments, systems = np.divmod(np.arange(size * len(names)), len(names))
        table = {"system": pa.array(names).take(systems), "segment": count + 1 + segments}
        texts = {n: lines.text for n, lines in enumerate(block)}
        parsed = {n: pa.array(list(map(json.dumps, islice(it, size)))) for n, it in parses.items()}
        for prefix, files in (("", texts), (PARSE, parsed)):
            table |= {
                prefix + name: files[n].take(segments)
                for n, name in enumerate(shared)
                if n in files
            }
            if outputs := [text for n, text in files.items() if n >= len(shared)]:
                table[prefix + "hypothesis"] = pa.concat_arrays(outputs).take(
                    systems * size + segments
                )
        count += size
        yield pa.table(table)
    for rest in parses.values():
        next(rest, None)  # raises if parses are left over


def as_segment_numbers(cells: pa.ChunkedArray, path: str) -> np.ndarray:
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(cells.fill_null("")), r"\.0$", "")
    if len(bad := cells.filter(pc.invert(pc.match_substring_regex(text, r"^0*[1-9]\d{0,14}$")))):
        raise PairsiftError(
            f"{path} has the segment {bad[0].as_py()!r}; segments are numbered from 1"
        )
    return text.cast(pa.int64()).to_numpy()


def _read_table(path: str, encoding: str) -> Iterator[pa.Table]:
    """Without a `segment` column, each system's rows are numbered in their order."""
    counts: Counter[str] = Counter()
    checks: Counter[str] = Counter()
    for table in read_named(path, ("system", "hypothesis"), encoding):
        systems = pc.utf8_trim_whitespace(table["system"].fill_null(""))
        names = [
            it
            for it in table.column_names
            if re.fullmatch(r"hypothesis|source|reference[_ -]?\w?\d*", it)
        ]
        texts = {name: table[name].fill_null("") for name in names}
        for text in texts.values():
            _check_lengths(text, path, counts.total())
        positions = []
        for system in systems.to_pylist():
            counts[system] += 1
            positions.append(counts[system])
        if len(counts) > MAX_SYSTEMS or "" in counts:
            raise PairsiftError(
                f"{path} must name a system in every row, and at most {MAX_SYSTEMS:,} in all"
            )
        segments = (
            as_segment_numbers(table["segment"], path)
            if "segment" in table.column_names
            else np.array(positions)
        )
        # A sum of hashes shows, in any order, whether the systems translated the same things.
        against = [texts[name].to_pylist() for name in names if name != "hypothesis"]
        for system, *key in zip(systems.to_pylist(), segments.tolist(), *against, strict=True):
            checks[system] += hash(tuple(key))
        yield pa.table({"system": systems, "segment": segments} | texts)
    for system in counts:
        first = next(iter(counts))
        if counts[system] != counts[first]:
            raise PairsiftError(
                f"in {path}, {system} has {counts[system]:,} segments "
                f"but {first} has {counts[first]:,}"
            )
        if checks[system] != checks[first]:
            raise PairsiftError(
                f"in {path}, {system} and {first} differ in their "
                "segment numbers, sources or references"
            )

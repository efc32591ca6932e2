"""From the files, folders and patterns that a user names to corpora, each with its format."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pairsift.data_schemas.language import find_language, parse_language
from pairsift.data_schemas.settings import InputSettings
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.endings import COMPRESSION, ENDINGS, bare_name, ending_of
from pairsift.formats.lines import check_encoding

MAX_FILES = 100_000
UNREAD = {"zip": "unpack it", "tar": "unpack it", "tgz": "unpack it"}
UNREAD |= dict.fromkeys(["xlsx", "xls", "ods"], "save it as CSV")
# What lies beside a corpus in a download.
NOT_CORPORA = re.compile(
    rf"(^|/)([._]|(readme|licen[cs]e|citation)[^/]*$)|\.(ids|xml|scores|md|yaml){COMPRESSION}",
    re.IGNORECASE,
)
ROLES = {"source": 0, "src": 0, "target": 1, "tgt": 1, "trg": 1}


@dataclass(frozen=True)
class Source:
    """A table, or two aligned files whose format is `text`."""

    name: str
    format: str
    settings: InputSettings  # with this corpus's own `inputs` and `columns`


def split_columns(path: str) -> tuple[str, tuple[str, str] | None]:
    """`crawl.tsv#3,4` is a file with its own text columns."""
    found = re.fullmatch(r"(.+)#([^#,/]+),([^#,/]+)", path)
    return (found[1], (found[2], found[3])) if found and not os.path.exists(path) else (path, None)


def find_sources(settings: InputSettings) -> list[Source]:
    """Raises for what can be refused without reading."""
    check_encoding(settings.encoding)
    named = [split_columns(it) for it in settings.inputs]
    files = [(path, columns) for pattern, columns in named for path in _expand(pattern)]
    if len(files) > MAX_FILES:
        raise PairsiftError(f"the input is over {MAX_FILES:,} files; join some of them")
    seen: set[str] = set()
    for path, _ in files:
        if storage.absolute(path) in seen:
            raise PairsiftError(f"{path} is given twice")
        seen.add(storage.absolute(path))
    plain = [path for path, own in files if _format(path, settings) == "text" and not own]
    partners: dict[str, tuple[str, ...]]
    if len(files) == len(plain) == len(named) == 2 and plain == [path for path, _ in named]:
        partners = dict.fromkeys(plain, (plain[0], plain[1]))
    else:
        partners = _pair_by_name(plain, settings) if len(files) > 1 else {}
    found = {}
    for path, own in files:
        paths, kind = partners.get(path, (path,)), _format(path, settings)
        kind = "tsv" if kind == "text" and len(paths) == 1 else kind
        found[paths] = kind, own or settings.columns
    if (settings.columns or settings.header) and all(len(it) == 2 for it in found):
        raise PairsiftError("--columns and --header are for tables; if these are, add --format tsv")
    shared = len(os.path.dirname(os.path.commonprefix([paths[0] for paths in found]))) + 1
    return [
        Source(
            paths[0][shared if shared > 1 else 0 :],
            kind,
            InputSettings.of(settings).model_copy(update={"inputs": paths, "columns": columns}),
        )
        for paths, (kind, columns) in found.items()
    ]


def _expand(pattern: str) -> list[str]:
    if storage.is_folder(pattern):
        names = (name for name in storage.list_files(pattern) if not NOT_CORPORA.search(name))
        if not (paths := [storage.join(pattern, name) for name in names]):
            raise PairsiftError(f"{pattern} holds no corpus")
        return paths
    if storage.exists(pattern):
        return [pattern]
    matches = (it for it in storage.match(pattern) if not NOT_CORPORA.search(os.path.basename(it)))
    if not (paths := list(matches)):
        raise PairsiftError(f"{pattern} is not a file" + ", and matches none" * ("*" in pattern))
    return paths


def _format(path: str, settings: InputSettings) -> str:
    if not settings.format and (advice := UNREAD.get(ending_of(path))):
        raise PairsiftError(f"{path}: .{ending_of(path)} files are not read; {advice} first")
    return settings.format or ENDINGS.get(ending_of(path), "text")


def _pair_by_name(paths: Sequence[str], settings: InputSettings) -> dict[str, tuple[str, ...]]:
    """Files whose names differ in the language alone. One that names no language is a table."""
    groups: dict[tuple, dict[int, str]] = defaultdict(dict)
    for path in paths:
        for key, side in _language_in(path, settings.langs):
            if groups[key].setdefault(side, path) != path:
                raise PairsiftError(f"{groups[key][side]} and {path} are the same side of a corpus")
            break
    partners: dict[str, tuple[str, ...]] = {}
    for sides in groups.values():
        if len(sides) == 1:
            [(side, path)] = sides.items()
            raise PairsiftError(
                f"{path} has no partner named for {settings.langs[1 - side]}. "
                "If it is a table, end its name in .tsv, or give --format tsv."
            )
        partners |= dict.fromkeys(sides.values(), (sides[0], sides[1]))
    return partners


def _language_in(path: str, langs: Sequence[str]) -> Iterator[tuple[tuple, int]]:
    """The name's parts that say which side it is, last first, each with the rest of the name."""
    folder, parts = os.path.dirname(path), bare_name(path).lower().split(".")
    codes = [parse_language(it).code for it in langs]
    spelled = ROLES | {spelling.lower(): side for side, spelling in enumerate(langs)}
    for n, part in reversed(list(enumerate(parts))):
        side, language = spelled.get(part), find_language(part)
        # "en-de" names the pair, though it reads as English in Germany.
        both = {getattr(find_language(it), "code", "") for it in re.split("[-_]", part)} >= {*codes}
        if side is None and language and language.code in codes and not both:
            side = codes.index(language.code)
        if side is not None:
            yield (folder, *parts[:n], *parts[n + 1 :]), side

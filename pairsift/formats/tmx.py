"""TMX, streamed. Each translation unit is a record. Nothing is fetched and no entity expands."""

from collections.abc import Callable, Iterator
from functools import cache

import pyarrow as pa
from lxml import etree

from pairsift.data_schemas.language import find_language, parse_language
from pairsift.errors import PairsiftError
from pairsift.formats.layout import MAX_COLUMNS
from pairsift.formats.lines import is_utf8, open_unpacked
from pairsift.formats.part import Part, as_records

FEED_BYTES, MAX_UNIT_BYTES = 1 << 19, 8 << 20
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
CODES = {"bpt", "ept", "it", "ph", "ut"}  # these hold the original document's markup, not text


def read_tmx(part: Part) -> Iterator[pa.Table]:
    seen: set[str] = set()
    fit, whole, count = _matcher(part.settings.langs, seen), False, 0
    for units in _stream(part):
        records = [_read_unit(unit, fit) for unit in units]
        sources, targets, extras = zip(*records, strict=True)
        whole = whole or any(None not in it for it in zip(sources, targets, strict=True))
        names, count = dict.fromkeys(name for it in extras for name in it), count + len(records)
        if len(names) > MAX_COLUMNS or len(seen) > MAX_COLUMNS:
            raise PairsiftError(f"{part.path} has over {MAX_COLUMNS:,} properties or languages")
        columns = {name: pa.array([it.get(name) for it in extras], pa.string()) for name in names}
        yield as_records(pa.array(sources, pa.string()), pa.array(targets, pa.string()), columns)
    if not whole:
        found = f"its languages are {', '.join(sorted(seen)[:20])}" if count else "it has no <tu>"
        raise PairsiftError(
            f"{part.path} has no unit in {' and '.join(part.settings.langs)}: {found}"
        )


def _stream(part: Part) -> Iterator[list]:
    parser = etree.XMLPullParser(
        tag="{*}tu",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        encoding=None if is_utf8(part.settings.encoding) else part.settings.encoding,
    )
    pending = 0
    with open_unpacked(part.path) as file:
        try:
            while block := file.read(FEED_BYTES):
                parser.feed(block)
                units = [unit for _, unit in parser.read_events()]
                if (pending := 0 if units else pending + len(block)) > MAX_UNIT_BYTES:
                    raise PairsiftError(f"{part.path} goes on for 8 MiB with no end of a <tu>")
                if not units:
                    continue
                declared = units[0].getroottree().docinfo.internalDTD
                if declared is not None and declared.entities():
                    raise PairsiftError(f"{part.path} declares entities, which are never expanded")
                yield units
                for unit in units:
                    while unit.getprevious() is not None and unit.getparent() is not None:
                        del unit.getparent()[0]
                    unit.clear()
            parser.close()
        except etree.XMLSyntaxError as error:
            cause = " ".join(error.msg.split()) + "; see --encoding" * (
                "encod" in error.msg.lower()
            )
            raise PairsiftError(f"{part.path} is cut off or is not XML: {cause}") from None


def _matcher(langs: tuple[str, str], seen: set[str]) -> Callable[[str], tuple[int, ...]]:
    """How well a variant's code fits each side: 3 as spelled, 2 in script, 1 in language, or 0."""
    wanted = [(it.lower().replace("_", "-"), parse_language(it)) for it in langs]
    least = 3 if wanted[0][1].code == wanted[1][1].code else 1  # pt-BR against pt-PT

    @cache
    def fit(code: str) -> tuple[int, ...]:
        seen.add(code)
        own, spelled = find_language(code.strip()[:40]), code.strip().lower().replace("_", "-")
        scores = (
            (own.code == language.code) + (own == language) + (spelled == spelling) if own else 0
            for spelling, language in wanted
        )
        return tuple(score * (score >= least) for score in scores)

    return fit


def _read_unit(
    unit: etree._Element, fit: Callable[[str], tuple[int, ...]]
) -> tuple[str | None, str | None, dict[str, str]]:
    texts: list[str | None] = [None, None]
    best, extras = [0, 0], {"tuid": unit.get("tuid")} if "tuid" in unit.attrib else {}
    for child in unit.iterchildren("{*}tuv", "{*}prop"):
        if child.tag.endswith("prop"):
            name, value = child.get("type", "prop"), child.text or ""
            extras[name] = f"{extras[name]} | {value}" if name in extras else value
            continue
        for side, score in enumerate(fit(child.get(XML_LANG) or child.get("lang", ""))):
            if score > best[side]:
                best[side], texts[side] = score, "".join(map(_text, child.iterchildren("{*}seg")))
    return texts[0], texts[1], extras


def _text(element: etree._Element) -> str:
    text = element.text or ""
    for child in element:
        if not (isinstance(child.tag, str) and child.tag.rpartition("}")[2] in CODES):
            text += _text(child)
        text += child.tail or ""
    return text

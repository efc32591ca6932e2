"""Training files. A tab or a line break inside a sentence never makes a column or a line."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import BinaryIO
from xml.sax.saxutils import quoteattr

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xopen import xopen

from pairsift.data_schemas.columns import SIDES
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.endings import COMPRESSIONS, ENDINGS, ending_of
from pairsift.version import __version__

# Whatever some reader takes for the end of a line: Python's `splitlines` knows the most.
LINE_BREAKS = r"\n\r\v\f\x{1c}-\x{1e}\x{85}\x{2028}\x{2029}"
NOT_XML = r"[\x00-\x08\v\f\x0e-\x1f\x{fffe}\x{ffff}]"
XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}

Batches = Iterable[pa.Table]


def _lines(text: pa.ChunkedArray) -> bytes:
    return b"\n".join([*text.cast(pa.binary()).to_pylist(), b""])


def _write_tsv(file: BinaryIO, batches: Batches, langs: Sequence[str]) -> None:
    for batch in batches:
        sides = (pc.replace_substring_regex(batch[it], rf"[\t{LINE_BREAKS}]", " ") for it in SIDES)
        file.write(
            _lines(pc.binary_join_element_wise(*(it.cast(pa.string()) for it in sides), "\t"))
        )


def _write_jsonl(file: BinaryIO, batches: Batches, langs: Sequence[str]) -> None:
    for batch in batches:
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in batch.to_pylist())
        file.write(re.sub("[\x85\u2028\u2029]", lambda it: rf"\u{ord(it[0]):04x}", text).encode())


def _write_tmx(file: BinaryIO, batches: Batches, langs: Sequence[str]) -> None:
    source, target = (quoteattr(code.replace("_", "-")) for code in langs)
    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="pairsift" creationtoolversion="{__version__}" segtype="sentence" '
        f'o-tmf="pairsift" adminlang="en" srclang={source} datatype="plaintext"/>\n'
        "<body>\n".encode()
    )
    for batch in batches:
        sides = [pc.replace_substring_regex(batch[it], NOT_XML, " ") for it in SIDES]
        for character, escape in XML_ESCAPES.items():
            sides = [pc.replace_substring(it, character, escape).cast(pa.string()) for it in sides]
        pieces = (
            f"<tu><tuv xml:lang={source}><seg>",
            sides[0],
            f"</seg></tuv><tuv xml:lang={target}><seg>",
            sides[1],
            "</seg></tuv></tu>",
        )
        file.write(_lines(pc.binary_join_element_wise(*pieces, "")))
    file.write(b"</body>\n</tmx>\n")


def _write_parquet(file: BinaryIO, batches: Batches, langs: Sequence[str]) -> None:
    rest = iter(batches)
    first = next(rest, pa.schema(dict.fromkeys(SIDES, pa.string())).empty_table())
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        for batch in chain([first], rest):
            writer.write_table(batch)


WRITERS: dict[str, Callable[[BinaryIO, Batches, Sequence[str]], None]] = {
    "tsv": _write_tsv,
    "tmx": _write_tmx,
    "jsonl": _write_jsonl,
    "parquet": _write_parquet,
}


def check_endings(names: Sequence[str]) -> None:
    formats = [ENDINGS.get(ending_of(name)) for name in names]
    if formats[0] not in WRITERS if len(names) == 1 else any(formats):
        raise PairsiftError("--to takes two text files, or one .tsv, .tmx, .jsonl or .parquet file")
    if formats[0] == "parquet" and not names[0].lower().endswith(".parquet"):
        raise PairsiftError("--to: Parquet is compressed inside, so end its name in .parquet")


def keeps_columns(names: Sequence[str]) -> bool:
    """Whether the format has room for more than the text."""
    return len(names) == 1 and ENDINGS.get(ending_of(names[0])) in ("jsonl", "parquet")


def write_training(
    paths: Sequence[str], names: Sequence[str], batches: Batches, langs: Sequence[str]
) -> None:
    """The format and the compression follow from `names`, which the paths may be links from."""
    with _created(paths, names) as files:
        if len(files) == 1:
            return WRITERS[ENDINGS[ending_of(names[0])]](files[0], batches, langs)
        for batch in batches:
            for side, file in zip(SIDES, files, strict=True):
                file.write(_lines(pc.replace_substring_regex(batch[side], f"[{LINE_BREAKS}]", " ")))
    return None


@contextmanager
def _created(paths: Sequence[str], names: Sequence[str]) -> Iterator[list[BinaryIO]]:
    """No file appears until all are whole."""
    with ExitStack() as files, ExitStack() as streams:
        plain = [files.enter_context(storage.create(path)) for path in paths]
        endings = (name.rpartition(".")[2].lower() for name in names)
        yield [
            streams.enter_context(xopen(file, "wb", format=it, threads=0))
            if it in COMPRESSIONS
            else file
            for file, it in zip(plain, endings, strict=True)
        ]
        streams.close()
        for file in (it for it in plain if not it.closed):
            file.flush()  # a full disk shows here, before any file is renamed

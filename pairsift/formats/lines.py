"""A text file, or a range of one, as blocks of lines."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from pairsift.data_schemas.columns import Reason
from pairsift.errors import PairsiftError
from pairsift.formats import storage

MAX_LINE_BYTES = 1 << 20  # a longer line is a rejected record
HOPELESS_BYTES = 64 << 20  # and one this long shows that the file is not made of sentences
BLOCK_BYTES = 4 << 20
EXCERPT_BYTES = 1000

Span = tuple[int, int]


class Lines(NamedTuple):
    text: pa.Array  # strings, without their line endings
    reason: np.ndarray  # a Reason for each

    def cut(self, start: int, stop: int | None = None) -> "Lines":
        return Lines(self.text[start:stop], self.reason[start:stop])


def check_encoding(name: str) -> None:
    try:
        codecs.encode("", name).decode(name)
    except (LookupError, TypeError, AttributeError):
        raise PairsiftError(f"--encoding: {name!r} is not a text encoding") from None


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


@contextmanager
def open_unpacked(path: str) -> Iterator[BinaryIO]:
    """A file's bytes, decompressed if need be. Keep the block to reading."""
    with storage.open_bytes(path) as raw:
        try:
            with xopen(raw, "rb", threads=0) as file:
                yield file
        except (PairsiftError, MemoryError):
            raise
        except Exception as error:  # each decompressor raises errors of its own
            if storage.is_from_store(error):
                raise
            raise PairsiftError(f"{path} is cut off or damaged: {error}") from None


def decode_cells(raw: pa.Array) -> Lines:
    """From bytes, with no nulls. What is too long is cut, and what does not decode is escaped."""
    overlong = pc.binary_length(raw).to_numpy() > MAX_LINE_BYTES
    reason = np.where(overlong, Reason.line_too_long, Reason.kept).astype(np.uint8)
    if overlong.any():
        raw = pc.if_else(overlong, pc.binary_slice(raw, 0, EXCERPT_BYTES), raw)
    try:
        text = raw.cast(pa.string())
    except pa.ArrowInvalid:
        text = pa.array([line.decode(errors="backslashreplace") for line in raw.to_pylist()])
        escaped = pc.binary_length(text).to_numpy() != pc.binary_length(raw).to_numpy()
        reason[escaped & ~overlong] = Reason.undecodable
    return Lines(text, reason)


@dataclass
class Tally:
    """What a file's lines say of its encoding. Those of its ranges add up."""

    lines: int = 0
    garbled: int = 0
    accented: int = 0
    first_garbled: int = 0  # from 1

    def add(self, later: "Tally") -> None:
        if later.garbled and not self.garbled:
            self.first_garbled = self.lines + later.first_garbled
        self.lines += later.lines
        self.garbled += later.garbled
        self.accented += later.accented

    def check(self, path: str, encoding: str, whole: bool) -> None:
        """A few bad lines are noise. When they outnumber the good accented ones, it is the file."""
        if self.garbled > max(self.accented, 2, self.lines // (10_000 if whole else 100)):
            raise PairsiftError(
                f"{path} is not {encoding} text: {self.garbled:,} of its first "
                f"{self.lines:,} lines do not decode, from line {self.first_garbled:,} on. "
                "Name its encoding with --encoding, such as cp1252 or utf-16."
            )


def _ended_by_lf(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """In a file whose first MiB has no LF, as an old Mac would save it, CR ends the lines."""
    head = b""
    while b"\n" not in head and len(head) <= MAX_LINE_BYTES and (block := next(blocks, b"")):
        head += block
    mac = b"\n" not in head[:MAX_LINE_BYTES] and b"\r" in head[:MAX_LINE_BYTES].strip()
    for block in chain([head], blocks):
        yield block.replace(b"\n", b" ").replace(b"\r", b"\n") if mac else block


class LineReader:
    """Iterates over `Lines`, holding a few megabytes however long a line is."""

    def __init__(
        self, path: str, encoding: str = "utf-8", strict: bool = False, span: Span | None = None
    ) -> None:
        """With `strict`, a line that is too long or does not decode is an error. With `span`,
        only the lines that start in that range of an uncompressed UTF-8 file are read."""
        self.path, self.encoding, self.strict, self.span = path, encoding, strict, span
        self.at_start, self.tally = not span or not span[0], Tally()

    def __iter__(self) -> Iterator[Lines]:
        rest, unbroken = b"", 0
        blocks = self._range(*self.span) if self.span else _ended_by_lf(self._blocks())
        for number, block in enumerate(blocks):
            block = block.removeprefix(codecs.BOM_UTF8) if self.at_start and not number else block
            whole, newline, rest = (rest + block).rpartition(b"\n")
            unbroken = len(rest) if newline else unbroken + len(block)
            rest = rest[: MAX_LINE_BYTES + 2]  # enough to know that the line is too long
            if newline:
                yield self._decode(whole)
            elif unbroken > HOPELESS_BYTES:
                break
        if unbroken > HOPELESS_BYTES:
            raise PairsiftError(f"{self.path} has a line of over {HOPELESS_BYTES >> 20} MiB")
        if rest:
            yield self._decode(rest)
        if not self.span:
            self.tally.check(self.path, self.encoding, whole=True)

    def _blocks(self) -> Iterator[bytes]:
        with open_unpacked(self.path) as file:
            if not is_utf8(self.encoding):
                file = pa.transcoding_input_stream(pa.PythonFile(file, "r"), self.encoding, "utf-8")
            try:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
            except UnicodeError as error:
                raise PairsiftError(f"{self.path} is not {self.encoding} text: {error}") from None

    def _range(self, start: int, stop: int) -> Iterator[bytes]:
        with storage.open_bytes(self.path) as file:
            file.seek(max(start - 1, 0))
            while start and file.tell() < stop:  # past the line that began in an earlier range
                if file.readline(BLOCK_BYTES)[-1:] in (b"\n", b""):
                    break
            block = b""
            while (left := stop - file.tell()) > 0 and (block := file.read(min(left, BLOCK_BYTES))):
                yield block
            while block[-1:] not in (b"\n", b""):
                yield (block := file.readline(BLOCK_BYTES))

    def _decode(self, block: bytes) -> Lines:
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").removesuffix(b"\r")
        text, reason = decode_cells(
            pc.split_pattern(pa.array([block], pa.binary()), b"\n").flatten()
        )
        if self.strict and reason.any():
            row = int(reason.nonzero()[0][0])
            long = reason[row] == Reason.line_too_long
            problem = "is over 1 MiB" if long else f"is not {self.encoding} text (see --encoding)"
            raise PairsiftError(f"line {self.tally.lines + row + 1:,} of {self.path} {problem}")
        garbled = reason == Reason.undecodable
        if b"\0" in block:
            garbled |= np.asarray(pc.match_substring(text, "\0"))
        accented = ~np.asarray(pc.string_is_ascii(text)) & ~garbled
        counts = len(text), garbled.sum(), accented.sum(), garbled.argmax() + 1
        self.tally.add(Tally(*map(int, counts)))
        if self.at_start:
            self.tally.check(self.path, self.encoding, whole=False)
        return Lines(text, reason)

"""A text file as blocks of lines. Only LF ends a line."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from pairsift.data_schemas.columns import Reason
from pairsift.errors import PairsiftError
from pairsift.formats import storage

MAX_LINE_BYTES = 1 << 20
BLOCK_BYTES = 4 << 20
EXCERPT_BYTES = 1000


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


class LineReader:
    """Iterates over `Lines`, holding a few megabytes however long a line is."""

    def __init__(self, path: str, encoding: str = "utf-8", strict: bool = False) -> None:
        """With `strict`, a line that is too long or does not decode is an error."""
        self.path, self.encoding, self.strict = path, encoding, strict
        self.share_read = 0.0
        self._count = self._garbled = self._accented = self._first_garbled = 0

    def __iter__(self) -> Iterator[Lines]:
        rest = b""
        for number, block in enumerate(self._blocks()):
            block = rest + (block if number else block.removeprefix(codecs.BOM_UTF8))
            whole, newline, rest = block.rpartition(b"\n")
            rest = rest[: MAX_LINE_BYTES + 2]  # enough to know that the line is too long
            if newline:
                yield self._decode(whole)
        if not self._count and b"\r" in rest.strip():
            raise PairsiftError(f"{self.path} ends its lines with CR alone; convert them to LF")
        if rest:
            yield self._decode(rest)

    def _blocks(self) -> Iterator[bytes]:
        with storage.open_bytes(self.path) as raw:
            size = storage.size(self.path)
            try:
                with xopen(raw, "rb", threads=0) as file:
                    stream = self._as_utf8(file)
                    while block := stream.read(BLOCK_BYTES):
                        self.share_read = raw.tell() / size if size else 0.0
                        yield block
            except UnicodeError as error:
                raise PairsiftError(f"{self.path} is not {self.encoding} text: {error}") from None
            except Exception as error:  # each decompressor raises errors of its own
                raise PairsiftError(f"{self.path} is cut off or damaged: {error}") from None

    def _as_utf8(self, file: BinaryIO) -> BinaryIO:
        if codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig"):
            return file
        return pa.transcoding_input_stream(pa.PythonFile(file, "r"), self.encoding, "utf-8")

    def _decode(self, block: bytes) -> Lines:
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").removesuffix(b"\r")
        raw = pc.split_pattern(pa.array([block], pa.binary()), b"\n").flatten()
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
        if self.strict and reason.any():
            row = int(reason.nonzero()[0][0])
            problem = (
                "is over 1 MiB"
                if overlong[row]
                else f"is not {self.encoding} text (see --encoding)"
            )
            raise PairsiftError(f"line {self._count + row + 1:,} of {self.path} {problem}")
        garbled = reason == Reason.undecodable
        if b"\0" in block:
            garbled |= np.asarray(pc.match_substring(text, "\0"))
        self._check_encoding(garbled, ~np.asarray(pc.string_is_ascii(text)))
        return Lines(text, reason)

    def _check_encoding(self, garbled: np.ndarray, accented: np.ndarray) -> None:
        """A few bad lines are noise. When they outnumber the good accented ones, it is the file."""
        if not self._garbled and garbled.any():
            self._first_garbled = self._count + int(garbled.argmax()) + 1
        self._count += len(garbled)
        self._garbled += int(garbled.sum())
        self._accented += int((accented & ~garbled).sum())
        if self._garbled > max(self._accented, 2, self._count // 100):
            raise PairsiftError(
                f"{self.path} is not {self.encoding} text: {self._garbled:,} of its first "
                f"{self._count:,} lines do not decode, from line {self._first_garbled:,} on. "
                "Name its encoding with --encoding, such as cp1252 or utf-16."
            )

"""Word vector files: word2vec's text and binary formats, and fastText's `.vec` and `.bin`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import numpy as np
from xopen import xopen

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.lines import LineReader

MAX_WORDS = 200_000  # files list frequent words first
MAX_DIMENSIONS = 4096
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
BINARY_NAME = re.compile(r"\.bin(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


def read_vectors(
    path: str, limit: int = MAX_WORDS, binary: bool = False
) -> tuple[list[str], np.ndarray]:
    """The first `limit` words, and their (words, dimensions) float32 vectors."""
    with storage.open_bytes(path) as raw, xopen(raw, "rb", threads=0) as file:
        try:
            header = file.readline(100)
            if header.startswith(FASTTEXT_MAGIC):
                return _read_fasttext(path, limit)
            count, width = map(int, header.decode("utf-8-sig").split())
            if count < 1 or not 0 < width <= MAX_DIMENSIONS:
                raise ValueError(f"its first line promises {count} vectors of {width} numbers")
            rows = (
                _binary_rows(file, width)
                if binary or BINARY_NAME.search(path)
                else _text_rows(file, width)
            )
            words, vectors = zip(*islice(rows, min(count, limit)), strict=True)
            if len(words) < min(count, limit):
                raise ValueError(f"it ends after {len(words):,} of its {count:,} words")
            if not np.isfinite(matrix := np.stack(vectors)).all():
                raise ValueError("it holds numbers that are not finite")
        except (ValueError, EOFError) as error:
            raise PairsiftError(
                f"{path} is not a word2vec or fastText vector file, whose first line is the "
                f"counts of words and dimensions: {str(error)[:200]}"
            ) from None
    return [word.decode(errors="replace") for word in words], matrix


def _text_rows(file: BinaryIO, width: int) -> Iterator[tuple[bytes, np.ndarray]]:
    for line in filter(bytes.strip, file):
        word, *numbers = line.rstrip().rsplit(None, width)
        yield word, np.array(numbers, np.float32).reshape(width)


def _binary_rows(file: BinaryIO, width: int) -> Iterator[tuple[bytes, np.ndarray]]:
    word = b""
    while (byte := file.read(1)) and len(word) < 1000:
        if byte == b" ":
            yield word.lstrip(b"\n"), np.frombuffer(file.read(4 * width), "<f4", width)
        word = b"" if byte == b" " else word + byte


def _read_fasttext(path: str, limit: int) -> tuple[list[str], np.ndarray]:
    import fasttext

    model = fasttext.load_model(path)
    words = model.get_words(on_unicode_error="replace")[:limit]
    return words, np.stack([model.get_word_vector(word) for word in words])


def write_vectors(path: str, words: Sequence[str], vectors: np.ndarray) -> None:
    """word2vec's binary format if the name ends in `.bin`, else the text that fastText shares."""
    with storage.create(path) as file:
        file.write(f"{len(words)} {vectors.shape[1]}\n".encode())
        pattern = " ".join(["%.6g"] * vectors.shape[1])
        for word, row in zip(words, vectors.astype("<f4"), strict=True):
            numbers = row.tobytes() if path.endswith(".bin") else (pattern % tuple(row)).encode()
            file.write(word.encode() + b" " + numbers + b"\n")


def read_dictionary(path: str) -> list[list[str]]:
    """A source word and a target word on each line. Other lines are passed over."""
    lines = (line for block in LineReader(path) for line in block.text.to_pylist())
    entries = (re.findall(r'[^\s,;"]+', line) for line in lines)
    return [entry for entry in entries if len(entry) == 2]

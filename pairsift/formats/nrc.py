"""The files of NRC's YiSi program, read byte for byte as it reads them."""

import numpy as np

from pairsift.errors import PairsiftError
from pairsift.formats import storage


def read_lines(path: str) -> list[str]:
    """Unlike NRC's program, this keeps a last line that has no line feed."""
    text = storage.read_bytes(path).decode(errors="surrogateescape")
    return text.removesuffix("\n").split("\n") if text else []


def read_tokens(path: str) -> list[list[str]]:
    """Only U+0020 separates tokens."""
    return [list(filter(None, line.split(" "))) for line in read_lines(path)]


def read_counts(path: str) -> tuple[int, dict[str, int]]:
    """The number of sentences, then "count token" lines."""
    try:
        first, *rows = filter(None, map(str.split, read_lines(path)))
        return int(float(first[0])), {token: int(float(count)) for count, token in rows}
    except ValueError:
        raise PairsiftError(
            f'{path} is not a sentence count followed by "count token" lines'
        ) from None


def read_numbers(path: str, expected: int) -> list[float]:
    try:
        return np.array(" ".join(read_lines(path)).split(), float).reshape(expected).tolist()
    except ValueError:
        raise PairsiftError(
            f"{path} must hold {expected} numbers, one for each role class"
        ) from None


def read_unit_vectors(path: str, units: list[list[str]]) -> tuple[np.ndarray, list[list[int]]]:
    """Every unit's vector, and for each sentence, the word that each of its units is part of."""
    rows = [line.split() for line in read_lines(path) if line.strip()]
    try:
        if [int(row[0]) for row in rows] != [n for sentence in units for n in range(len(sentence))]:
            raise ValueError
        words = iter(int(row[1]) for row in rows)
        return np.array([row[2:] for row in rows], np.float32), [
            [next(words) for _ in it] for it in units
        ]
    except (ValueError, IndexError):
        raise PairsiftError(f'{path} must have a "unit word vector" line for each unit') from None

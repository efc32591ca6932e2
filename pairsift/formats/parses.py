"""Semantic parses in the CoNLL-09 and ASSERT formats."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, repeat, takewhile

from pairsift.data_schemas.frames import Parse, Role
from pairsift.errors import PairsiftError
from pairsift.formats.lines import LineReader

FORM, HEAD, SENSE, FIRST_ARGUMENTS = 1, 8, 13, 14  # CoNLL-09's columns, from 0
ASSERT_LINE = re.compile(r"(\d+): ?(.*)")


def parses_for(path: str, sentences: Iterable[str]) -> Iterator[Parse]:
    """One for each sentence. The format follows from the first line."""
    lines = (line for block in LineReader(path) for line in block.text.to_pylist())
    first = next(lines, "")
    is_assert = bool(ASSERT_LINE.match(first))
    parses, count = (_read_assert if is_assert else _read_conll)(chain([first], lines)), 0
    try:
        # ASSERT has no line for a sentence without frames, so its file may end early.
        padded = chain(parses, repeat(Parse([], []))) if is_assert else parses
        for count, _ in enumerate(sentences, 1):
            if (parse := next(padded, None)) is None:
                raise PairsiftError(
                    f"{path} has only {count - 1:,} parses, fewer than its text has lines"
                )
            yield parse
        if any(parse.words for parse in parses):
            raise PairsiftError(f"{path} has more parses than its text's {count:,} lines")
    except (ValueError, IndexError):
        raise PairsiftError(
            f"{path} is not CoNLL-09 or ASSERT at sentence {max(count, 1):,}"
        ) from None


def _read_conll(lines: Iterable[str]) -> Iterator[Parse]:
    rows: list[list[str]] = []
    for line in lines:
        if line.strip():
            rows.append(line.split("\t"))
        else:
            yield _conll_sentence(rows)
            rows = []
    if rows:
        yield _conll_sentence(rows)


def _conll_sentence(rows: list[list[str]]) -> Parse:
    children: list[list[int]] = [[] for _ in range(len(rows) + 1)]  # by head, from 1
    for number, row in enumerate(rows):
        children[int(row[HEAD])].append(number)
    frames = []
    for column, predicate in enumerate(n for n, row in enumerate(rows) if row[SENSE] != "_"):
        labels = [row[FIRST_ARGUMENTS + column] for row in rows]
        labels[predicate] = "V"
        # The file labels an argument's head word. Its span is what hangs below that word.
        for head in range(len(rows)):
            waiting = list(children[head + 1]) if labels[head] not in ("_", "V") else []
            while waiting:
                if labels[word := waiting.pop()] == "_":
                    labels[word] = labels[head]
                    waiting += children[word + 1]
        frame, start = [Role("V", predicate, predicate + 1)], 0
        for label, run in groupby(labels):
            stop = start + len(list(run))
            frame += [Role(label, start, stop)] if label not in ("_", "V") else []
            start = stop
        frames.append(frame)
    return Parse([row[FORM] for row in rows], frames)


def _read_assert(lines: Iterable[str]) -> Iterator[Parse]:
    expected = 0
    numbered = (line.partition(":") for line in takewhile(str.strip, lines))
    for number, group in groupby(numbered, lambda parts: int(parts[0])):
        if number < expected:
            raise ValueError("the sentences are out of order")
        yield from repeat(Parse([], []), number - expected)
        found = [_assert_frame(parts[2]) for parts in group]
        yield Parse(found[0][0], [frame for _, frame in found if frame])
        expected = number + 1


def _assert_frame(text: str) -> tuple[list[str], list[Role]]:
    words: list[str] = []
    roles, label, start = [], "", 0
    for piece in text.split():
        if not label and re.fullmatch(r"\[[A-Za-z][\w-]*", piece):
            label, start = piece[1:], len(words)
        elif label and piece.endswith("]"):
            words += [piece[:-1]] if piece != "]" else []
            roles.append(Role(label, start, len(words)))
            label = ""
        else:
            words.append(piece)
    predicates = [role for role in roles if role.label in ("TARGET", "V")][:1]
    return words, predicates and predicates + [role for role in roles if role not in predicates]

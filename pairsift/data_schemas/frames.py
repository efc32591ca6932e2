"""A sentence's semantic frames."""

from typing import NamedTuple

PARSE = "_parse:"  # in front of a text column's name: that text's parses, as JSON


class Role(NamedTuple):
    label: str
    start: int  # words, from 0
    stop: int


class Parse(NamedTuple):
    words: list[str]  # empty when the file says nothing of this sentence
    frames: list[list[Role]]  # each is its predicate, then its arguments

"""A synthetic crawl: clean pairs under seeded noise, each with the name of its kind."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.common import CACHE, DATA, read_rows, write_rows

Pair = tuple[str, str]
SHARES = {
    "good": 30,
    "misaligned": 25,
    "near-miss": 8,
    "truncated": 7,
    "copied": 6,
    "wrong-language": 6,
    "shuffled": 5,
    "templated": 8,
    "many-targets": 5,
}
CLEAN = {"de": "mixed", "ne": "flores", "si": "flores", "zh": "ntrex", "ru": "ntrex"}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def clean_pairs(language: str) -> list[Pair]:
    """In the order of their documents, with each source once."""
    rows = read_rows(DATA / "clean" / f"{CLEAN[language]}.{language}-en.tsv.gz")
    return list({row[0]: (row[0], row[1]) for row in rows}.values())


def split_clean(language: str) -> tuple[list[Pair], list[Pair]]:
    """Seven tenths to build crawls from, and three that stay outside them, in runs of 100."""
    pairs = list(enumerate(clean_pairs(language)))
    return [p for n, p in pairs if n // 100 % 10 < 7], [p for n, p in pairs if n // 100 % 10 >= 7]


def foreign_sentences(language: str) -> list[str]:
    """Real sentences in languages that are neither this one nor English."""
    ratings = read_rows(DATA / "ratings" / "mlqe-da.train.tsv.gz", header=False)
    column = ratings[0].index("source")
    romanian = [row[column] for row in ratings[1:] if re.search("[ășț]", row[column])]
    return romanian + [pair[0] for pair in clean_pairs("ru" if language != "ru" else "zh")]


class Crawl:
    def __init__(self, clean: Sequence[Pair], foreign: Sequence[str], seed: int) -> None:
        self.clean, self.foreign, self.random = clean, foreign, random.Random(seed)
        self.templates = self.random.sample(list(clean), min(200, len(clean) // 20))
        self.hubs = [self.random.choice(clean)[0] for _ in range(20)]

    def generate(self, count: int, vary: bool = True) -> Iterator[tuple[str, str, str]]:
        """(source, target, kind). With `vary`, pairs are joined and given rare words, so that
        few clean pairs make many distinct ones; without, each clean pair is used at most once."""
        kinds = self.random.choices(list(SHARES), list(SHARES.values()), k=count)
        size = len(self.clean)
        places = (
            self.random.choices(range(size), k=count)
            if vary
            else self.random.sample(range(size), count)
        )
        for kind, place in zip(kinds, places, strict=True):
            yield *self._spoil(kind, place, vary), kind

    def _rare_word(self) -> str:
        return "".join(self.random.choices(SYLLABLES, k=self.random.randint(3, 5))).title()

    def _pair(self, place: int, vary: bool) -> Pair:
        source, target = self.clean[place % len(self.clean)]
        if vary and self.random.random() < 0.45:
            more = self.random.choice(self.clean)
            source, target = f"{source} {more[0]}", f"{target} {more[1]}"
        if vary and self.random.random() < 0.8:
            name = self._rare_word()
            source, target = f"{name}: {source}", f"{name}: {target}"
        return source, target

    def _spoil(self, kind: str, place: int, vary: bool) -> Pair:
        draw = self.random
        pair = list(self._pair(place, vary))
        side = draw.randrange(2)
        joint = " " if pair[side].count(" ") * 20 > len(pair[side]) else ""  # for Chinese
        units = pair[side].split() if joint else list(pair[side])
        if kind == "misaligned":
            pair[1] = self._pair(place + draw.randrange(1, len(self.clean)), vary)[1]
        elif kind == "near-miss":  # the document's next sentence
            pair[1] = self._pair(place + 1, vary)[1]
        elif kind == "truncated":
            pair[side] = joint.join(units[: max(1, int(len(units) * draw.uniform(0.3, 0.6)))])
        elif kind == "copied":
            pair[1 - side] = pair[side]
        elif kind == "wrong-language":
            pair[side] = draw.choice(self.foreign)
        elif kind == "shuffled":
            pair[side] = joint.join(draw.sample(units, len(units)))
        elif kind == "templated":  # boilerplate whose numbers and names differ between the sides
            pair = [
                f"{text} {self._rare_word()} {draw.randrange(1, 9999)}"
                for text in draw.choice(self.templates)
            ]
        elif kind == "many-targets":
            pair[0] = draw.choice(self.hubs)
        return pair[0], pair[1]


def synthetic_crawl(language: str, count: int, seed: int) -> Iterator[tuple[str, str, str]]:
    clean = split_clean(language)[0]
    return Crawl(clean, foreign_sentences(language), seed).generate(count, vary=count > len(clean))


def crawl_file(count: int) -> Path:
    """A German-English one as a TSV, which is kept. It is made a million pairs at a time."""
    if not (path := CACHE / "crawls" / f"{count}.tsv").exists():
        crawl = Crawl(split_clean("de")[0], foreign_sentences("de"), seed=2)
        lots = (crawl.generate(min(10**6, count - done)) for done in range(0, count, 10**6))
        write_rows(path, (row[:2] for lot in lots for row in lot))
    return path

"""Keep test sets out of the training data."""

import html
import unicodedata
from collections.abc import Iterator, Sequence

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.settings import InputSettings
from pairsift.errors import PairsiftError, about
from pairsift.formats import storage, tables
from pairsift.formats.corpus import read_source
from pairsift.formats.endings import ENDINGS, ending_of
from pairsift.formats.lines import LineReader
from pairsift.formats.sources import find_sources
from pairsift.models.text.characters import decode
from pairsift.models.text.profile import profile, skeletons
from pairsift.transforms.flow import Barrier
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, Stage, Tasks, add_columns, needed

MAX_SENTENCES = 10_000_000


class Exclude(Stage):
    """Rejects a pair if either side has the same letters as a sentence of the test sets."""

    name = "exclude"
    passes = 2

    def __init__(
        self, paths: Sequence[str], langs: tuple[str, str], encoding: str = "utf-8"
    ) -> None:
        if pipes := list(filter(storage.is_stream, paths)):
            raise PairsiftError(f"--exclude: {pipes[0]} is a pipe; name a file")
        super().__init__([(ending_of(it), storage.hash_file(it)) for it in paths], encoding)
        self.paths, self.langs, self.encoding = paths, langs, encoding

    def check(self, corpus: Corpus) -> None:
        with about("--exclude"):
            for path in self.paths:
                if next(self._read(path), None) is None:
                    raise PairsiftError(f"{path} is empty")

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        listed = shards | Tasks("List", lambda corpus: 1, self._list)
        return listed | Barrier() | beam.Map(add_columns, self.columns)

    def _read(self, path: str) -> Iterator[pa.Array]:
        """In plain text, each line counts, and so does each cell between tabs."""
        if ENDINGS.get(ending_of(path), "tsv") == "tsv":
            for lines in LineReader(path, self.encoding, strict=True):
                yield pa.concat_arrays(
                    [lines.text, pc.split_pattern(lines.text, "\t").flatten()]
                ).unique()
        else:
            [source] = find_sources(
                InputSettings(inputs=(path,), langs=self.langs, encoding=self.encoding)
            )
            yield from (it[side].combine_chunks() for it in read_source(source) for side in SIDES)

    def _list(self, corpus: Corpus, task: int) -> None:
        if not needed(corpus, listed := corpus.path(SCRATCH, "keys.arrow")):
            return
        keys, count = [], 0
        with about("--exclude"):
            for text in (it for path in self.paths for it in self._read(path)):
                if (count := count + len(text)) > MAX_SENTENCES:
                    raise PairsiftError(f"the test sets have over {MAX_SENTENCES:,} sentences")
                found, lettered = _keys(text)
                keys.append(found[lettered])
        tables.write_table(listed, pa.table({"key": np.unique(np.concatenate(keys))}))

    def columns(self, shard: Shard) -> pa.Table:
        listed = tables.read_table(shard.corpus.path(SCRATCH, "keys.arrow"))["key"].combine_chunks()
        keys = (_keys(it.combine_chunks())[0] for it in shard.read_kept(*SIDES).columns)
        found = shard.kept()
        found[found] = np.logical_or(*(pc.is_in(it, listed) for it in keys))
        return shard.rejecting(found, Reason.excluded)


def _keys(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """A hash of the letters, after NFKC and without markup; and whether there are any."""
    odd = pc.match_substring_regex(text, r"[&<\x{a0}-\x{bf}\x{132}-\x{10ffff}]")
    tagless = pc.replace_substring_regex(text.filter(odd), r"</?[A-Za-z][^<>]*>", " ").to_pylist()
    plain = [unicodedata.normalize("NFKC", html.unescape(it)) for it in tagless]
    found = decode(pc.replace_with_mask(text, odd, pa.array(plain, pa.string())))
    return skeletons(found), profile(found).letters > 0

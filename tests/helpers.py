import random
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq

from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import InputSettings
from pairsift.models.pairs import Pairs
from pairsift.runners.local import local_pipeline
from pairsift.transforms.ingest import ReadShards, SaveCorpus, open_corpus
from pairsift.transforms.read import Ingest
from pairsift.transforms.stage import Stage

EXAMPLE = Path(__file__).parent.parent / "examples" / "crawl.de-en.tsv"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def example_rows(made_as=None):
    rows = [line.split("\t") for line in EXAMPLE.read_text("utf-8").splitlines()[1:]]
    return [(source, target) for source, target, kind in rows if made_as in (None, kind)]


def write_tsv(path, rows):
    path.write_bytes("".join("\t".join(row) + "\n" for row in rows).encode())
    return path


def make_pairs(rows, langs=("de", "en"), identifier=None):
    table = pa.table(list(map(list, zip(*rows, strict=True))), names=["source", "target"])
    return Pairs.of(table, tuple(map(parse_language, langs)), identifier)


def read_parts(folder):
    return pa.concat_tables(map(pq.read_table, sorted(Path(folder).glob("part-*.parquet"))))


def read_scores(run):
    return [float(line) for line in (run / "scores.txt").read_text().split("\n")[:-1]]


class GivenQuality(Stage):
    """A user's own stage: quality from the input's third column."""

    name = "given"

    def columns(self, shard):
        return pa.table({"quality": shard.read("extra:column_3").column(0).cast(pa.float64())})


def ingest(folder, rows, shard_rows):
    source = write_tsv(folder / "input.tsv", rows)
    settings = InputSettings(inputs=source, langs=("de", "en"), header=False)
    with local_pipeline(1) as pipeline:
        pipeline | Ingest.corpus(settings, str(folder / "work"), shard_rows)
    return open_corpus(str(folder / "work"))


def run_stages(corpus, *stages: beam.PTransform, workers=2):
    with local_pipeline(workers) as pipeline:
        shards = pipeline | ReadShards(corpus)
        for stage in stages:
            shards |= stage
        shards | SaveCorpus()
    return open_corpus(corpus.work)


def column(corpus, name):
    return [value for shard in corpus.every_shard() for value in shard.read(name)[name].to_pylist()]


def toy_corpus(count, seed=0, words=300):
    """Translations between two made-up languages, word for word, and their dictionary."""
    draw = random.Random(seed)
    stems = random.Random(0).sample(
        [a + b + c for a in "bdfgklmn" for b in "aeiou" for c in "prstvzxy"], words
    )
    dictionary = {f"{stem}en": f"{stem[::-1]}o" for stem in stems}
    weights = [1 / (rank + 10) for rank in range(words)]
    sentences = [
        draw.choices(list(dictionary), weights, k=draw.randint(5, 12)) for _ in range(count)
    ]
    return [
        (" ".join(it), " ".join(dictionary[word] for word in it)) for it in sentences
    ], dictionary


def misalign(rows):
    return [(source, rows[n - 1][1]) for n, (source, _) in enumerate(rows)]

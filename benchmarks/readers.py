"""Each reader's rate and memory, and hostile input: `python -m benchmarks.readers`."""

import gzip
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.common import print_table, watched
from benchmarks.synthetic import crawl_file
from pairsift.formats.training import write_training

PAIRS, CAP = 1_000_000, 2 * 10**9
NAMES = "a.de a.en", "a.tsv", "a.tsv.gz", "a.tsv.zst", "a.csv", "a.jsonl", "a.parquet", "a.tmx"
READ = """
import sys, time
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats.corpus import read_source
from pairsift.formats.sources import find_sources

[source], start = find_sources(InputSettings(inputs=sys.argv[1:], langs=("de", "en"))), time.time()
print(sum(map(len, read_source(source))), time.time() - start)
"""


def rates(folder: Path) -> Iterator[list[str]]:
    plain = pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
    named = pyarrow.csv.ReadOptions(column_names=["source", "target"])
    whole = pyarrow.csv.read_csv(crawl_file(PAIRS), named, plain)
    for names in NAMES:
        paths, peaks = [str(folder / it) for it in names.split()], []
        for table in (whole[: PAIRS // 4], whole):
            if names == "a.csv":
                pyarrow.csv.write_csv(table, paths[0])
            else:
                write_training(paths, paths, map(pa.table, table.to_batches()), ("de", "en"))
            with (folder / "printed").open("w+") as printed:
                peaks.append(watched(sys.executable, "-c", READ, *paths, stdout=printed).memory)
            count, seconds = map(float, (folder / "printed").read_text().split())
            if count != len(table):
                sys.exit(f"{names} gave {count} records")
        yield [names, f"{count / seconds:,.0f}", *(f"{it:.2f}" for it in peaks)]


def refusals(folder: Path) -> Iterator[list[str]]:
    with (folder / "line.tsv").open("wb") as file:
        file.writelines([b"a" * 10**6] * 1000)
    (folder / "line.jsonl.gz").write_bytes(gzip.compress(b"a" * 10**7) * 100)
    (folder / "line.tmx.gz").write_bytes(
        gzip.compress(b"<tmx><tu>") + gzip.compress(b"a" * 10**7) * 100
    )
    (folder / "columns.tsv").write_text("a\t" * 10**6 + "\n")
    (folder / "columns.csv").write_text(",".join(map(str, range(10**6))) + "\n")
    (folder / "columns.jsonl").write_text("{" + ",".join(f'"{n}":0' for n in range(10**6)) + "}\n")
    pq.write_table(pa.table({str(n): [n] for n in range(200_000)}), folder / "columns.parquet")
    (folder / "nested.jsonl").write_text('{"de":' + "[" * 10**5 + "]" * 10**5 + "}\n")
    (folder / "nested.tmx").write_text(
        "<tmx><tu>" + "<hi>" * 10**5 + "</hi>" * 10**5 + "</tu></tmx>"
    )
    for path in sorted(
        it for kind in ("line", "columns", "nested") for it in folder.glob(f"{kind}.*")
    ):
        options = "--langs", "de", "en", "--preset", "fast", "--out", folder / f"run-{path.name}"
        with (folder / "printed").open("w") as printed:
            usage = watched(
                *(sys.executable, "-m", "pairsift", "filter", path, *options),
                stderr=printed,
                stdin=subprocess.DEVNULL,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
            )
        message = (folder / "printed").read_text().splitlines()[-1].replace(str(folder), "")
        yield [path.name, usage.status, f"{usage.seconds:.1f}", message[:100]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(
            ["Under 2 GB of address space", "Status", "Seconds", "Message"], refusals(Path(name))
        )
        print_table(
            ["Format", "Pairs/s, one core", "GB at 250,000", "GB at a million"], rates(Path(name))
        )

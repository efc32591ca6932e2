"""Time, memory and disk as the corpus grows: `python -m benchmarks.scale [PAIRS ...]`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import print_table, write_rows
from benchmarks.runs import clean_model
from benchmarks.synthetic import synthetic_crawl


def measure(sizes: list[int], model: Path) -> Iterator[list[str]]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            table = write_rows(
                Path(name, "crawl.tsv"), (it[:2] for it in synthetic_crawl("de", size, 2))
            )
            out, start = Path(name, "run"), time.perf_counter()
            options = "--langs", "de", "en", "--preset", "fast", "--model", model, "--out", out
            command = sys.executable, "-m", "pairsift", "filter", table, *options
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if status or (out / "scores.txt").read_bytes().count(b"\n") != size:
                sys.exit(f"the run on {size} pairs failed")
            disk = sum(path.stat().st_size for path in out.rglob("*")) / table.stat().st_size
            yield [f"{size:,}", f"{seconds:.1f}", f"{usage.ru_maxrss / 2**20:.1f}", f"{disk:.1f}"]


if __name__ == "__main__":
    wanted = [int(it) for it in sys.argv[1:]] or [1000, 350_000, 3_500_000]
    # A child's peak starts from this process's own size, so it is an upper bound.
    header = ["Pairs", "Seconds", "Peak GiB, at most", "Run folder over input"]
    print_table(header, measure(wanted, clean_model("de")))

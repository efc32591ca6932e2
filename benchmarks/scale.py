"""Time, memory and disk as the input grows: `python -m benchmarks.scale [PAIRS ...]`."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.common import DATA, print_table, read_lines, size_of, watched, write_rows
from benchmarks.synthetic import crawl_file

SKEWED, SYSTEMS, ROWS = 2_000_000, 10, 10_000_000


def measure(name: str, out: Path, inputs: int, *arguments: object) -> list[str]:
    usage = watched(sys.executable, "-m", "pairsift", *arguments, "--out", out, folder=out)
    if usage.status:
        sys.exit(f"the run on {name} failed")
    summary = json.loads((out / "summary.json").read_text())
    files, size = sum(it.is_file() for it in out.rglob("*")), size_of(out) / 1e9
    print(f"{name}: {summary['seconds']}, {summary.get('rejected', '')}", file=sys.stderr)
    shutil.rmtree(out)
    sizes = inputs / 1e9, max(usage.disk, size), size
    return [
        name,
        f"{usage.seconds:.0f}",
        f"{usage.memory:.2f}",
        *(f"{it:.1f}" for it in sizes),
        f"{files:,}",
    ]


def filter_runs(sizes: list[int], scratch: Path) -> Iterator[list[str]]:
    def run(name: str, table: Path, *options: object) -> list[str]:
        fast = "filter", table, "--langs", "de", "en", "--preset", "fast", *options
        return measure(name, scratch / "run", table.stat().st_size, *fast)

    for size in sizes:
        yield run(f"{size:,} pairs", crawl_file(size))
    with crawl_file(SKEWED).open(encoding="utf-8", newline="\n") as file:
        same = "Der Zug fährt um acht Uhr ab.\tThe train leaves at eight."
        rows = (it for line in islice(file, SKEWED // 2) for it in ((line[:-1], "1"), (same, "1")))
        skewed = write_rows(scratch / "skewed.tsv", rows)
    options = "--rank-by", 3, "--coverage", "off", "--duplicates"
    yield run(f"{SKEWED:,}, half of them one pair, all tied", skewed, *options, "near")
    yield run("the same, with duplicates kept", skewed, *options, "off")


def evaluation_run(scratch: Path) -> Iterator[list[str]]:
    """TED's short segments, repeated, with a number in front so that few lines recur."""
    folder, files = DATA / "metrics" / "wmt21-ted.zh-en", []
    for path in [
        next(folder.glob("references/ref-B.*")),
        *sorted(folder.glob("systems/*"))[:SYSTEMS],
    ]:
        lines = read_lines(path)
        rows = ([f"{n % 9973} {lines[n % len(lines)]}"] for n in range(ROWS // SYSTEMS))
        files.append(write_rows(scratch / path.name.removesuffix(".gz"), rows))
    options = "-r", files[0], "-t", *files[1:], "--langs", "zh", "en", "--metrics", "yisi0"
    inputs = sum(it.stat().st_size for it in files)
    yield measure(f"evaluate, {ROWS:,} rows", scratch / "run", inputs, "evaluate", *options)


if __name__ == "__main__":
    wanted = [int(it) for it in sys.argv[1:]] or [2_000_000, 20_000_000]
    header = ["Run", "Seconds", "Peak memory, GB", "Input, GB", "Peak disk", "Final disk", "Files"]
    with tempfile.TemporaryDirectory() as name:
        runs = filter_runs(wanted, Path(name)), evaluation_run(Path(name))
        print_table(header, (row for rows in runs for row in rows))

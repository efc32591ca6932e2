"""What the benchmarks share: the data, the peers' environments, timing and tables."""

import contextlib
import gzip
import itertools
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import psutil

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("PAIRSIFT_DATA", ROOT.parent / "shared" / "data"))
CACHE = Path(os.environ.get("PAIRSIFT_BENCHMARKS", Path.home() / ".cache" / "pairsift-benchmarks"))
CORES = joblib.cpu_count()
PEERS = {
    "pairsift": ["torch==2.13.0", str(ROOT)],  # as users install it; the code that runs is ROOT's
    "labse": ["torch==2.13.0", "sentence-transformers==6.3.0"],
    "opusfilter": ["opusfilter==3.3.1", "pycld2"],
    "bert-score": ["torch==2.13.0", "transformers<5", "bert-score==0.3.13"],
    "comet": ["torch==2.13.0", "unbabel-comet==2.2.7", "setuptools<81", "pyarrow<26"],
}


def read_rows(path: Path, header: bool = True) -> list[list[str]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line.split("\t") for line in content.decode().split("\n")[header:-1]]


def read_lines(path: Path) -> list[str]:
    return ["\t".join(row) for row in read_rows(path, header=False)]


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    with partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines("\t".join(row) + "\n" for row in rows)
    return partial.replace(path)


def peer(name: str) -> Path:
    """The `bin` folder of the peer's own environment, which is made on first use."""
    folder = CACHE / "peers" / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        for requirement in PEERS[name]:
            subprocess.run([folder / "bin" / "pip", "install", "--quiet", requirement], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def timed(*command: object) -> float:
    """Seconds of wall time for a whole command."""
    os.sync()  # or it would pay for writing out an earlier command's files
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=ROOT)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
    return time.perf_counter() - start


class Usage(NamedTuple):
    seconds: float
    memory: float  # GB, the peak of the process and its helpers together
    disk: float  # GB, the peak of the watched folder
    status: int


def watched(*command: object, folder: Path | None = None, **options: Any) -> Usage:
    """Memory is sampled five times a second, and the disk every five seconds."""
    start, memory, disk = time.perf_counter(), 0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(list(map(str, command)), cwd=ROOT, **quiet | options)
    for tick in itertools.count():
        with contextlib.suppress(psutil.Error, OSError):
            family = [process, *process.children(recursive=True)]
            memory = max(memory, sum(it.memory_info().rss for it in family))
            if folder and tick % 25 == 0:
                disk = max(disk, size_of(folder))
        with contextlib.suppress(psutil.TimeoutExpired):
            status = process.wait(0.2)
            break
    return Usage(time.perf_counter() - start, memory / 1e9, disk / 1e9, status)


def size_of(folder: Path) -> int:
    return sum(os.path.getsize(f"{top}/{it}") for top, _, names in os.walk(folder) for it in names)


def pairsift(*arguments: object) -> float:
    return timed(peer("pairsift") / "python", "-m", "pairsift", *arguments)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row as soon as it is measured."""
    print(f"\n{CORES} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)

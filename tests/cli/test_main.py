import errno
import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pairsift.cli.main import main
from pairsift.formats import tables
from tests.helpers import EXAMPLE, example_rows, write_tsv


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())
    logging.disable(logging.NOTSET)


def test_filter_and_select_with_a_config(command, tiny_encoder):
    Path("c.toml").write_text(
        f"\ufeffinputs = '{EXAMPLE}'\nlangs = ['de', 'en']\nmax-ratio = 50\ncoverage = 'HARD'",
        "utf-8",
    )
    options = "--config", "c.toml", "--out", "run", "--encoder", tiny_encoder, "--coverage", "Off"
    status, out, _ = command("filter", *options, "--", "--job_name=secret")
    summary = Path("run/summary.json").read_text()
    settings = json.loads(summary)["settings"]
    assert (status, settings["max_ratio"], settings["coverage"]) == (0, 50, "off")
    assert "rejected: duplicate" in out
    assert "secret" not in summary
    assert command("select", "run", "--pairs", 3, "--to", "a", "b")[0] == 0
    assert len(Path("b").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.tsv"], "missing.tsv is not a file"),
        ([EXAMPLE, "short.txt", "--format", "text"], "has 51 lines and"),
        ([EXAMPLE, "--langs", "de", "xx"], "'xx' is not a language code"),
        (["plain.tsv", "--langs", "en", "de"], "looks swapped"),
        (["plain.tsv", "--langs", "de-Qaab", "en"], "Qaab is not a Unicode script"),
        ([EXAMPLE, "--", "--runner=DataflowRunner"], "--runner dataflow needs --project"),
        ([EXAMPLE, "--clean", "short.txt"], "--clean: "),
        ([EXAMPLE, "--model", "."], "holds no pairsift model"),
        ([EXAMPLE, "--preset", "fast", "--rank-by", "cosine"], "fast does not run"),
        ([EXAMPLE, "--coverage", "strong"], "--coverage: Input should be"),
        ([EXAMPLE, "--lid", "lid.176.bin"], "neither a file nor a hub name"),
        ([EXAMPLE, "--encoder", "./no/such/folder"], "not on this disk"),
        ([EXAMPLE, "--config", "short.txt"], "not TOML"),
        ([EXAMPLE, "--out", "short.txt/run"], "short.txt"),
    ],
)
def test_bad_input_gives_one_line(command, tiny_encoder, arguments, message):
    Path("short.txt").write_text("one line\n")
    write_tsv(Path("plain.tsv"), example_rows())
    usual = "--langs", "de", "en", "--out", "run", "--encoder", tiny_encoder
    status, _, errors = command("filter", *usual, *arguments)
    assert status == 1
    assert message in errors.splitlines()[-1]
    assert "while running" not in errors
    assert not Path("run/summary.json").exists()


def test_a_full_disk_gives_one_line(command, monkeypatch):
    def write_parquet(path, table):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tables, "write_parquet", write_parquet)
    status, _, errors = command(
        "filter", EXAMPLE, "--langs", "de", "en", "--out", "run", "--preset", "fast"
    )
    assert (status, errors.splitlines()[-1]) == (
        1,
        "pairsift: error: [Errno 28] No space left on device",
    )
    assert os.listdir("run") == ["work"]


def test_help_loads_neither_beam_nor_torch():
    run = [sys.executable, "-X", "importtime", "-m", "pairsift", "filter", "--help"]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "--coverage soft|hard|off" in done.stdout
    assert "pydantic" in done.stderr
    assert not any(name in done.stderr for name in ("apache_beam", "torch", "numba"))


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux's /proc")
def test_a_run_is_quiet_and_opens_no_socket(tmp_path, tiny_encoder):
    run = [sys.executable, "-m", "pairsift", "filter", EXAMPLE, "--langs", "de", "en"]
    options = ["--out", tmp_path / "run", "--encoder", tiny_encoder, "--workers", "2"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    opened = set()
    with subprocess.Popen(run + options, text=True, **pipes) as process:
        for line in process.stderr:
            assert "pairs/s" in line
            opened |= set(map(os.path.realpath, Path(f"/proc/{process.pid}/fd").glob("*")))
    assert process.returncode == 0
    assert any(name.endswith("work/lock") for name in opened)
    assert not any("socket:" in name for name in opened)


def test_a_million_columns_are_refused_within_two_gigabytes(tmp_path):
    source = write_tsv(tmp_path / "wide.tsv", [["ab"] * 10**6])
    capped = "bash", "-c", 'ulimit -v 1950000; exec "$@"', "-", sys.executable, "-m", "pairsift"
    options = "--langs", "de", "en", "--preset", "fast", "--workers", "2", "--out", tmp_path / "run"
    done = subprocess.run([*capped, "filter", source, *options], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "a line of over 1 MiB" in done.stderr


def test_a_terminal_that_lacks_a_character_still_gets_the_results():
    command = "explain", "Wir wohnen in Köln.", "We live in Köln.", "--langs", "de", "en"
    printed = subprocess.check_output(
        [sys.executable, "-m", "pairsift", *command, "--preset", "fast"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert rb"K\xf6ln" in printed and b"Verdict: kept" in printed

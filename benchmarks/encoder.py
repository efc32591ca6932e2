"""LaBSE on the CPU against sentence-transformers: `python -m benchmarks.encoder`.

Both score the WMT18 pairs on every core. pairsift's "scoring" time is its encoder stage, YiSi-2
included; the peer's is its `encode` call. Whole commands add start-up and, for pairsift, every
other stage.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.common import pairsift, print_table, write_rows
from benchmarks.labelled import labelled_sets, run_labse
from pairsift.models.machine import this_machine

OPEN = "--duplicates off --lid off --skip-rules copy length_ratio no_letters wrong_script"


def main() -> None:
    pairs = labelled_sets()[0].pairs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def ours(rows: list[tuple[str, str]], out: Path, *more: str) -> tuple[float, float]:
            table = write_rows(folder / "pairs.tsv", rows)
            options = "--preset", "best", "--device", "cpu", *OPEN.split(), *more
            whole = pairsift("filter", table, "--langs", "de", "en", "--out", out, *options)
            summary = json.loads((out / "summary.json").read_text())
            assert summary["kept_pairs"] == len(rows)
            return summary["seconds"]["encoder"], whole

        ours(pairs[:20], folder / "warm-up")
        result = folder / "peer.json"
        # Without the instructions for it, bfloat16 is many times slower than float32.
        quick = "+avx512bf16" in this_machine().cpu_features
        dtype, batch = ("bfloat16", 32) if quick else ("float32", 8)
        times = {
            "sentence-transformers, default": run_labse(pairs, result),
            f"sentence-transformers, {dtype}, batch {batch}": run_labse(
                pairs, result, dtype, batch
            ),
            "pairsift, float32": ours(pairs, folder / "float32", "--precision", "float32"),
            "pairsift": ours(pairs, folder / "run"),
        }
    print_table(
        ["Tool", "Scoring, pairs/s", "pairsift's lead", "Whole command, s"],
        (
            [tool, f"{len(pairs) / part:.1f}", f"{part / times['pairsift'][0]:.1f}", f"{whole:.1f}"]
            for tool, (part, whole) in times.items()
        ),
    )


if __name__ == "__main__":
    main()

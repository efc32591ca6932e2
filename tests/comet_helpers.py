import json
import subprocess
from pathlib import Path

import pytest

from tests.helpers import example_rows

ROOT = Path(__file__).parent.parent
ENVIRONMENT = ROOT / ".venv-comet"
needs_unbabel = pytest.mark.skipif(
    not (ENVIRONMENT / "installed").exists(),
    reason="`make test` builds unbabel-comet's environment",
)


def run_unbabel(folder, jobs):
    (folder / "jobs.json").write_text(json.dumps(jobs, default=str))
    script = ROOT / "benchmarks" / "peers" / "unbabel.py"
    command = ENVIRONMENT / "bin" / "python", script, folder / "jobs.json", folder / "result.json"
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((folder / "result.json").read_text())


def ratings_table(path, references=True):
    """Right translations rate high, and cut-off or foreign ones low."""
    rows, lines = example_rows("translation"), []
    for n, (source, target) in enumerate(rows):
        rated = (target, 90), (target[: len(target) // 3], 40), (source, 5), (rows[n - 1][1], 20)
        lines += [[source, text, str(score), *[target] * references] for text, score in rated]
    header = ["source", "hypothesis", "score", *["reference"] * references]
    path.write_text("".join("\t".join(it) + "\n" for it in [header, *lines]), "utf-8")
    return path

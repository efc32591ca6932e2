import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.helpers import EXAMPLE


def test_a_wheel_runs_the_main_job_outside_the_checkout(tmp_path, tiny_encoder):
    root, source = Path(__file__).parent.parent, tmp_path / "source"
    shutil.copytree(root / "pairsift", source / "pairsift")
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(root / name, source)
    install = "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", source
    subprocess.run([sys.executable, *install], check=True)
    code = (
        "import sys, pairsift; print(pairsift.__file__);"
        "pairsift.filter(sys.argv[1], langs=('de', 'en'), out='../run', encoder=sys.argv[2])"
    )
    run = [sys.executable, "-c", code, EXAMPLE, tiny_encoder]
    assert str(tmp_path / "site") in subprocess.check_output(run, cwd=tmp_path / "site", text=True)
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["kept_pairs"] == 39

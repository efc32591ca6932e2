import subprocess
import sys

from tests.comet_helpers import ROOT

WITHOUT_BEAM = (
    "import sys; sys.modules['apache_beam'] = None; from benchmarks.gpu import main; main()"
)


def test_the_gpu_benchmark_runs_with_no_beam_and_no_download(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = sys.executable, "-c", WITHOUT_BEAM, "--device", "cpu", "--tiny", "--pairs", "200"
    rows = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-3:]
    gaps = {row.split("|")[1].strip(): float(row.split("|")[-2]) for row in rows}
    assert list(gaps) == ["YiSi-2", "COMET", "TaU"] and max(gaps.values()) < 0.02

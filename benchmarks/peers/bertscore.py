"""BERTScore through bert-score, a system at a time, as its users run it. Runs in its environment.

Usage: bertscore.py MODEL LAYER RESULT.json REFERENCE SYSTEM...
"""

import json
import sys
import time
from pathlib import Path

from bert_score import BERTScorer


def main(model: str, layer: str, result: str, *files: str) -> None:
    reference, *systems = (Path(name).read_text("utf-8").split("\n")[:-1] for name in files)
    scorer = BERTScorer(model_type=model, num_layers=int(layer), device="cpu")
    start = time.perf_counter()
    scores = [scorer.score(system, reference)[2].tolist() for system in systems]
    Path(result).write_text(json.dumps({"scores": scores, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""BERTScore through bert-score, in its own environment. One call encodes each sentence once.

Usage: bertscore.py MODEL LAYER RESULT.json REFERENCE SYSTEM...
"""

import json
import sys
from pathlib import Path

from bert_score import BERTScorer


def main(model: str, layer: str, result: str, *files: str) -> None:
    reference, *systems = (Path(name).read_text("utf-8").split("\n")[:-1] for name in files)
    scorer = BERTScorer(model_type=model, num_layers=int(layer), device="cpu")
    scores = scorer.score([it for system in systems for it in system], reference * len(systems))
    Path(result).write_text(json.dumps(scores[2].tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])

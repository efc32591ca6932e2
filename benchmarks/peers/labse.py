"""LaBSE cosine through sentence-transformers, as its users run it. Runs in the peer's environment.

Usage: labse.py PAIRS.tsv RESULT.json DTYPE BATCH_SIZE. The table has no header.
"""

import json
import sys
import time
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer


def main(pairs: str, result: str, dtype: str, batch_size: str) -> None:
    rows = [line.split("\t") for line in Path(pairs).read_text("utf-8").split("\n")[:-1]]
    model = SentenceTransformer("sentence-transformers/LaBSE", device="cpu")
    model.to(getattr(torch, dtype))
    model.encode(["warm-up"] * 8)
    start = time.perf_counter()
    sentences = [row[0] for row in rows] + [row[1] for row in rows]
    vectors = model.encode(sentences, batch_size=int(batch_size), convert_to_tensor=True).float()
    cosines = torch.cosine_similarity(vectors[: len(rows)], vectors[len(rows) :]).tolist()
    seconds = time.perf_counter() - start
    Path(result).write_text(json.dumps({"cosines": cosines, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How YiSi's defaults were chosen: `python -m benchmarks.metric_defaults [ENCODER ...]`.

Mean segment-level Kendall on a sample of WMT20's MQM ratings, which no reported figure uses.
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.common import DATA, print_table, read_rows
from pairsift.models.encoder.encoder import Encoder
from pairsift.models.metrics import agreement, similarity
from pairsift.models.metrics.embedded import Embedded
from pairsift.models.metrics.tokens import Tokens, Weights, tokenize
from pairsift.models.metrics.yisi_family import Text, compare

LAYERS, SIZES, ALPHAS, EVERY = (4, 6, 8, 9, 10, 11, 12), (1, 2, 3), (0.5, 0.7), 7


def main(encoders: list[str]) -> None:
    found = defaultdict(list)
    for pair in ("en-de", "zh-en"):
        rows = read_rows(DATA / "ratings" / f"wmt20-mqm.{pair}.tsv.gz")
        all_references = list({row[5]: row[2] for row in rows}.values())
        rows = [row for row in rows if int(row[5]) % EVERY == 0 and not row[4].startswith("Human")]
        sides, human = (
            [[row[n] for row in rows] for n in (1, 2)],
            np.array([float(row[3]) for row in rows]),
        )
        words = [Tokens.of(list(map(tokenize, side))) for side in sides]
        choices = {
            "YiSi-0": (
                words,
                Weights.learn(list(map(tokenize, all_references))),
                similarity.Substring(),
            )
        }
        for name in encoders:
            encoder = Encoder.load(name)
            embedded = Embedded(encoder, sides[0] + sides[1], LAYERS)
            weights = Weights.learn(encoder.subwords.spell(all_references))
            for layer in LAYERS:
                tokens = [embedded.tokens(side, layer) for side in sides]
                choices[f"YiSi-1, {name}, layer {layer}"] = tokens, weights, similarity.contextual
                scores = embedded.bertscores(*sides, layer)
                found[f"BERTScore, {name}, layer {layer}"].append(
                    [agreement.kendall(np.array(scores), human)]
                )
        for name, ((own, other), weights, alike) in choices.items():
            parts = [compare(Text(own, weights), [(Text(other, weights), alike)], n) for n in SIZES]
            found[name].append(
                [agreement.kendall(it.scores(a, 0), human) for it in parts for a in ALPHAS]
            )
    header = ["Metric", *(f"n={n}, α={alpha}" for n in SIZES for alpha in ALPHAS)]
    print_table(header, ([name, *np.mean(values, 0)] for name, values in found.items()))


if __name__ == "__main__":
    main(sys.argv[1:] or ["sentence-transformers/LaBSE"])

"""A scorer of your own: pairsift filter ... --scorers examples/own_scorer.py:same_ending"""


def same_ending(sources: list[str], targets: list[str]) -> list[bool]:
    """Higher is better."""
    return [a[-1:] == b[-1:] for a, b in zip(sources, targets, strict=True)]

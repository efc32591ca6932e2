"""`filter`'s report."""

from bisect import bisect_left
from collections.abc import Iterator

from pairsift.data_schemas.summary import Summary
from pairsift.data_schemas.survey import Survey
from pairsift.report.page import render

MAX_CORPORA = 100
SHARES = (0.1, 0.25, 0.5, 0.75, 0.9, 1)


def filter_page(summary: Summary, survey: Survey) -> bytes:
    corpora = sorted(survey.corpora.items(), key=lambda item: -sum(item[1].values()))
    return render(
        "filter.html",
        summary=summary,
        survey=survey,
        funnel=list(_funnel(summary)),
        corpora=[(name or summary.corpora[0].name, it) for name, it in corpora[:MAX_CORPORA]],
        cuts=list(_cuts(survey)),
    )


def _funnel(summary: Summary) -> Iterator[tuple[str, int, int]]:
    """Each reason, the records that it took, and those that were left."""
    left = summary.input_pairs
    for reason, count in summary.rejected.items():
        left -= count
        yield reason, count, left


def _cuts(survey: Survey) -> Iterator[tuple[int, float, float]]:
    """Some budgets, each with its lowest score and its share of the vocabulary."""
    scores, vocabulary = survey.score_curve, survey.vocabulary_curve
    for share in SHARES if scores else ():
        words, covered = vocabulary[round(share * (len(vocabulary) - 1))]
        yield words, scores[min(bisect_left(scores, (words,)), len(scores) - 1)][1], covered

"""`evaluate`'s report."""

from collections.abc import Sequence

from pairsift.data_schemas.evaluation import FLAWS, Evaluation, digits_of
from pairsift.data_schemas.survey import Contrast
from pairsift.models.metrics.significance import LEVEL
from pairsift.report.page import render

GRID_SYSTEMS = 30


def evaluation_page(summary: Evaluation, contrasts: Sequence[Contrast]) -> bytes:
    return render(
        "evaluation.html",
        summary=summary,
        contrasts=contrasts,
        p={
            name: {(it.better, it.worse): it.p for it in found}
            for name, found in summary.differences.items()
        },
        number=lambda metric, value: f"{value:.{digits_of(metric)}f}",
        level=LEVEL,
        flaws=FLAWS,
        grid_systems=GRID_SYSTEMS,
    )

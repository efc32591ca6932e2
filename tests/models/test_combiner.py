import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from pairsift.data_schemas.features import FEATURES
from pairsift.models import cascade
from pairsift.models.combiner import Combiner, Combiners, Curve
from pairsift.models.combiner_fitting import fit

SHIPPED = Combiners.shipped()


@given(
    st.integers(0, 1000), st.sampled_from([name for name, it in FEATURES.items() if it.direction])
)
def test_a_better_feature_never_lowers_quality(seed, name):
    random = np.random.default_rng(seed)
    columns = {feature: 2 * random.random(50) ** 3 for feature in FEATURES}
    better = columns | {name: columns[name] + FEATURES[name].direction * random.random(50)}
    for tier in (SHIPPED.cheap, SHIPPED.encoder):
        assert (tier.log_odds(better) >= tier.log_odds(columns) - 1e-9).all()


def test_the_shipped_tiers_read_what_their_presets_compute():
    cheap, encoder = (
        {FEATURES[name].scorer for name in it.features} for it in (SHIPPED.cheap, SHIPPED.encoder)
    )
    assert cheap == {"rules", "partners", "evidence", "alignment", "fluency"}
    assert encoder == cheap | {"bivec", "encoder"}


def test_curves_interpolate_and_missing_values_add_nothing():
    combiner = Combiner(intercept=1, curves={"x": Curve(knots=(0, 1, 3), values=(-1, 1, 2))})
    odds = combiner.log_odds({"x": np.array([-5, 0.5, 2, 9, np.nan])})
    assert odds.tolist() == [0, 1, 2.5, 3, 1]
    assert combiner.log_odds({"y": np.zeros(1)}).tolist() == [1]


def test_fitting_finds_the_truth_within_its_limits():
    random = np.random.default_rng(0)
    columns = {name: random.random(30_000) for name in ("cosine", "yisi2", "length")}
    truth = expit(4 * columns["cosine"] - 2 * columns["length"] - 1)
    start = Combiner().with_signals(columns, columns, weight=0)
    assert (
        abs(fit(start, columns, random.random(30_000) < truth).quality(columns) - truth).mean()
        < 0.02
    )
    contrary = fit(start, columns, columns["yisi2"] < 0.5)
    assert np.ptp(contrary.curves["yisi2"].values) == 0


def test_a_few_labels_move_the_combiner_a_little():
    columns = {"x": np.linspace(0, 1, 6)}
    start = Combiner(curves={"x": Curve(knots=(0, 1), values=(-2, 2))})
    assert 3.8 < np.ptp(fit(start, columns, columns["x"] < 0.5).curves["x"].values) < 4


@pytest.mark.parametrize(
    ("pairs", "budget", "teaching"),
    [(50, 50, 50), (10**6, 30_000, 7500), (10**8, 2_010_000, 20_000)],
)
def test_default_budget(pairs, budget, teaching):
    assert (cascade.encoder_budget(pairs, None), cascade.teaching_pairs(pairs, None)) == (
        budget,
        teaching,
    )

"""Rules that reject what is certainly useless. Doubtful evidence is left to the scorers."""

from collections.abc import Callable

import numpy as np

from pairsift.data_schemas.columns import Reason
from pairsift.data_schemas.settings import MAX_LENGTH, RuleSettings
from pairsift.models.pairs import Pairs, Side

Rule = Callable[[Pairs, RuleSettings], np.ndarray]
SideRule = Callable[[Side, RuleSettings], np.ndarray]

RATIO_SLACK = 5  # letters added to each side, so that "OK" may translate "Einverstanden"
MIN_SCRIPT_LETTERS = 20  # a shorter side may be just a name, left in its own script


def empty(side: Side, settings: RuleSettings) -> np.ndarray:
    return side.profile.visible == 0


def no_letters(side: Side, settings: RuleSettings) -> np.ndarray:
    return side.profile.letters == 0


def too_long(side: Side, settings: RuleSettings) -> np.ndarray:
    limit = MAX_LENGTH if "too_long" in settings.skip_rules else settings.max_length
    return np.maximum(side.profile.length, side.profile.visible) > limit


def wrong_script(side: Side, settings: RuleSettings) -> np.ndarray:
    share = side.script_share
    enough = (side.profile.letters >= MIN_SCRIPT_LETTERS) | (share == 0)
    return enough & (share < settings.min_script_share)


def wrong_language(side: Side, settings: RuleSettings) -> np.ndarray:
    own, other = side.verdict
    return (other >= 0.5) & (own < 0.01) & (side.profile.letters >= settings.min_foreign_length)


def copy(pairs: Pairs, settings: RuleSettings) -> np.ndarray:
    return (pairs.source.skeleton == pairs.target.skeleton) & (pairs.source.profile.letters > 0)


def length_ratio(pairs: Pairs, settings: RuleSettings) -> np.ndarray:
    source, target = (side.profile.length + RATIO_SLACK for side in pairs.sides)
    return np.maximum(source, target) > settings.max_ratio * np.minimum(source, target)


def either_side(rule: SideRule) -> Rule:
    return lambda pairs, settings: rule(pairs.source, settings) | rule(pairs.target, settings)


RULES: dict[Reason, Rule] = {
    Reason.empty: either_side(empty),
    Reason.no_letters: either_side(no_letters),
    Reason.copy: copy,
    Reason.too_long: either_side(too_long),
    Reason.length_ratio: length_ratio,
    Reason.wrong_script: either_side(wrong_script),
    Reason.wrong_language: either_side(wrong_language),
}


def apply_rules(pairs: Pairs, settings: RuleSettings) -> np.ndarray:
    """The Reason of the first rule that each pair breaks, or `kept`."""
    skipped = set(settings.skip_rules) - {"too_long"}  # which falls back to the hard limit
    reasons = np.zeros(len(pairs), np.uint8)
    for reason, rule in RULES.items():
        # Language ID costs more than all the rest, so it is spared what is rejected already.
        pairs.source.judged = pairs.target.judged = reasons == Reason.kept
        if reason.name not in skipped:
            reasons[(reasons == Reason.kept) & rule(pairs, settings)] = reason
    return reasons

"""One pair's features, word alignment and verdict, with no corpus and no Beam."""

import numpy as np

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import ExplainSettings
from pairsift.data_schemas.survey import Explanation
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.model_files import read_manifest
from pairsift.models.alignment import align_by_table
from pairsift.models.combiner import Combiners
from pairsift.models.evidence import cheap_evidence
from pairsift.models.language_id import IdentifierSpec, load_identifier
from pairsift.models.learned.model import LearnedModel
from pairsift.models.pairs import Pairs
from pairsift.models.rules import apply_rules
from pairsift.transforms.model_store import check_model, combiners_of, load_model


def run_explain(settings: ExplainSettings) -> Explanation:
    source, target = settings.pair
    if any("\ud800" <= character <= "\udfff" for character in source + target):
        raise PairsiftError("the sentences are not valid text in this terminal's encoding")
    identifier = load_identifier(IdentifierSpec.resolve(settings.lid))
    pair = Pairs.from_lists([source], [target], settings.langs, identifier)
    reason = Reason(apply_rules(pair, settings)[0])
    columns = {
        f"{it}_language": side.language_confidence
        for it, side in zip(SIDES, pair.sides, strict=True)
    }
    found = Explanation(reason=reason.name, features={})
    if reason not in (Reason.empty, Reason.too_long):
        model, combiners = _find_model(settings, pair)
        columns |= model.score(pair) if settings.model else cheap_evidence(pair)
        if settings.preset == "fast":
            found.alignment, combiner = align_by_table(model, pair), combiners.cheap
        else:
            from pairsift.models.contextual import ContextualScorer  # loads torch
            from pairsift.models.encoder.encoder import EncoderSpec

            scorer = ContextualScorer.fit(EncoderSpec.resolve(settings).load(), [source], [target])
            columns |= scorer.score([source], [target])
            found.alignment, combiner = scorer.align(source, target), combiners.encoder
        if reason == Reason.kept:
            found.quality = float(combiner.quality(columns)[0])
            found.effects = combiner.effects(columns)
            found.notes.append(
                "A run weighs words by the whole corpus, so its quality will differ."
                + " With no --model, the learned features are left out." * (not settings.model)
            )
    found.features = {name: float(it[0]) for name, it in columns.items() if np.isfinite(it[0])}
    return found


def _find_model(settings: ExplainSettings, pair: Pairs) -> tuple[LearnedModel, Combiners]:
    if not settings.model:
        return LearnedModel.learn(pair, vectors=False), Combiners.shipped()
    manifest = read_manifest(folder := storage.absolute(settings.model))
    check_model(folder, manifest, [parse_language(it).code for it in settings.langs])
    return load_model(folder), combiners_of(folder, manifest)

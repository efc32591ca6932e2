"""What a filter run reports of itself."""

from collections.abc import Sequence

from pairsift.data_schemas.columns import Reason
from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import FilterSettings
from pairsift.data_schemas.summary import Summary
from pairsift.formats import preview
from pairsift.transforms.account import read_counts
from pairsift.transforms.ingest import read_origins
from pairsift.transforms.rank import kept_words
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage
from pairsift.version import __version__


def count_side(settings: FilterSettings) -> str:
    source, target = (parse_language(code).code for code in settings.langs)
    return settings.count_side or ("source" if source == "en" != target else "target")


def summarize(corpus: Corpus, stages: Sequence[Stage], settings: FilterSettings) -> Summary:
    counts = read_counts(corpus)
    notes = [note for stage in stages for note in stage.notes(corpus)]
    notes += [preview.NOTE] * bool(settings.sample)
    if counts["long_sides"]:
        notes.append(
            f"Sentences longer than the encoder's window: {counts['long_sides']:,}. Each was "
            "encoded in parts and scored whole; the long_sides column marks their pairs."
        )
    return Summary(
        pairsift_version=__version__,
        input_pairs=corpus.pairs,
        kept_pairs=counts["kept"],
        kept_words=kept_words(corpus),
        rejected={it.name: counts[it.name] for it in Reason if it and counts[it.name]},
        long_sentences=counts["long_sides"],
        tiers={"cheap": counts["kept"] - counts["encoded"], "encoder": counts["encoded"]},
        repaired=counts["repaired"],
        corpora=read_origins(corpus),
        count_side=count_side(settings),
        notes=notes,
        # Beam's arguments can hold credentials.
        settings=settings.model_dump(mode="json", exclude={"beam_args"}),
        models={name: spec for stage in stages for name, spec in stage.models(corpus).items()},
        seconds={step.name: round(step.seconds, 3) for step in corpus.steps},
    )

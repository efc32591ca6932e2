"""Training files from a finished run. No model runs."""

import os

from pairsift.data_schemas.settings import SelectSettings
from pairsift.data_schemas.summary import Selection, Summary
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.results import OWN_NAMES, read_summary
from pairsift.formats.training import check_endings
from pairsift.models.selection import Ranking, write_selection


def run_select(settings: SelectSettings) -> Selection:
    summary = read_summary(run := storage.absolute(settings.run))
    _check_destinations(settings, summary)
    check_endings(settings.to)
    folder, langs = storage.join(run, "ranked"), summary.settings["langs"]
    return write_selection(Ranking(folder, summary.kept_pairs, summary.count_side, langs), settings)


def _check_destinations(settings: SelectSettings, summary: Summary) -> None:
    paths = [storage.absolute(path) for path in settings.to]
    if len(set(paths)) < len(paths):
        raise PairsiftError("--to needs two different files")
    own = [storage.join(storage.absolute(settings.run), name) for name in OWN_NAMES]
    inputs = [
        *summary.settings["inputs"],
        *(it for corpus in summary.corpora for it in corpus.files),
    ]
    inputs += [*summary.settings.get("clean", ()), *summary.settings.get("exclude", ())]
    for path in paths:
        if path in map(storage.absolute, inputs) or any(storage.is_within(path, it) for it in own):
            raise PairsiftError(f"--to: {path} belongs to the run or is its input")
        if storage.is_local(path) and os.path.exists(path) and not os.path.isfile(path):
            raise PairsiftError(f"--to: {path} is not a regular file")

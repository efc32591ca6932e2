"""Reading, rules, language ID and duplicates against OpusFilter: `python -m benchmarks.cleaning`.

Both read two text files and write the surviving pairs as two text files. Both are timed as whole
commands on every core.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.common import CORES, peer, print_table, timed, write_rows
from benchmarks.synthetic import synthetic_crawl


def opusfilter_config(folder: Path, language: str = "de", longest: int = 150) -> dict[str, object]:
    """Chinese is measured in characters, or its first rules would drop nearly all of it."""
    units = ["char" if language == "zh" else "word", "word"]
    script = {"de": "Latin", "ru": "Cyrillic", "zh": "Han"}[language]
    filters = [
        {"LengthFilter": {"unit": units, "min_length": 1, "max_length": longest}},
        {"LengthRatioFilter": {"unit": units, "threshold": 3}},
        {"LongWordFilter": {"threshold": [10**6 if language == "zh" else 40, 40]}},
        {"HtmlTagFilter": {}},
        {"CharacterScoreFilter": {"scripts": [script, "Latin"], "thresholds": [0.9, 0.9]}},
        {"NonZeroNumeralsFilter": {"threshold": 0.5}},
        {"Cld2Filter": {"languages": [language, "en"], "thresholds": [0, 0]}},
    ]
    crawl, unique, kept = (
        [f"{name}.{language}", f"{name}.en"] for name in ("crawl", "unique", "peer")
    )
    filtering = {"inputs": unique, "outputs": kept, "n_jobs": CORES, "filters": filters}
    return {
        "common": {"output_directory": str(folder)},
        "steps": [
            {"type": "remove_duplicates", "parameters": {"inputs": crawl, "outputs": unique}},
            {"type": "filter", "parameters": filtering},
        ],
    }


def clean(folder: Path, name: str) -> None:
    """The first stages of `pairsift filter`, through its public transforms."""
    from pairsift.data_schemas.settings import InputSettings, RuleSettings
    from pairsift.formats.training import write_training
    from pairsift.runners.local import local_pipeline
    from pairsift.transforms.duplicates import Deduplicate
    from pairsift.transforms.ingest import ReadShards, SaveCorpus, open_corpus
    from pairsift.transforms.read import Ingest
    from pairsift.transforms.rules import ApplyRules

    work = str(folder / f"{name}-work")
    inputs = [folder / f"{name}.de", folder / f"{name}.en"]
    with local_pipeline() as pipeline:
        pipeline | Ingest.corpus(InputSettings.parse(inputs=inputs, langs=("de", "en")), work)
    with local_pipeline() as pipeline:
        shards = pipeline | ReadShards(open_corpus(work))
        shards | ApplyRules(RuleSettings()) | Deduplicate() | SaveCorpus()
    kept = (shard.read_kept("source", "target") for shard in open_corpus(work).every_shard())
    paths = str(folder / "ours.de"), str(folder / "ours.en")
    write_training(paths, paths, kept, ("de", "en"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--clean", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.clean:
        return clean(Path(options.clean[0]), options.clean[1])
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), list(synthetic_crawl("de", options.pairs, seed=1))
        for side, language in enumerate(("de", "en")):
            write_rows(folder / f"crawl.{language}", ([row[side]] for row in rows))
            write_rows(folder / f"small.{language}", ([row[side]] for row in rows[:1000]))
        (folder / "config.yaml").write_text(json.dumps(opusfilter_config(folder)))
        ours = sys.executable, "-m", "benchmarks.cleaning", "--clean", folder
        timed(*ours, "small")  # compiles the kernels, if they are not cached yet
        seconds = {
            "ours": timed(*ours, "crawl"),
            "peer": timed(peer("opusfilter") / "opusfilter", folder / "config.yaml"),
        }
        print_table(
            ["Tool", "Seconds", "Pairs/s", "Pairs kept", "Times OpusFilter"],
            (
                [
                    tool,
                    f"{seconds[key]:.1f}",
                    f"{options.pairs / seconds[key]:,.0f}",
                    format((folder / f"{key}.de").read_bytes().count(b"\n"), ","),
                    f"{seconds['peer'] / seconds[key]:.1f}",
                ]
                for tool, key in (("OpusFilter", "peer"), ("pairsift", "ours"))
            ),
        )
    return None


if __name__ == "__main__":
    main()

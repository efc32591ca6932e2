"""The `pairsift` command."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from pairsift.cli.commands import COMMANDS, GROUPS, Command
from pairsift.cli.options import add_options
from pairsift.data_schemas.options import Settings
from pairsift.errors import PairsiftError
from pairsift.version import __version__


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pairsift", description="Rank noisy sentence pairs, and evaluate MT systems."
    )
    parser.add_argument("--version", action="version", version=f"pairsift {__version__}")
    groups = {"": parser.add_subparsers(required=True, metavar="COMMAND")}
    for name, command in COMMANDS.items():
        group, _, last = name.rpartition(" ")
        if group not in groups:
            outer = groups[""].add_parser(group, help=GROUPS[group])
            groups[group] = outer.add_subparsers(required=True, metavar="KIND")
        subparser = groups[group].add_parser(
            last,
            help=command.summary,
            description=command.summary[0].upper() + command.summary[1:] + ".",
            usage=f"pairsift {name} {command.usage} [options]",
            prog=f"pairsift {name}",
            allow_abbrev=False,
        )
        subparser.set_defaults(command=command)
        subparser.add_argument("--config", metavar="FILE", help="a file of options")
        subparser.add_argument("--verbose", action="store_true", help="show libraries' logs")
        add_options(subparser, command.settings)
    return parser


def read_settings(arguments: Sequence[str]) -> tuple[Settings, Command]:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    given = vars(build_parser().parse_args(arguments[:split]))
    command, config, _ = (given.pop(name) for name in ("command", "config", "verbose"))
    given["beam_args"] = list(arguments[split + 1 :])
    values = command.read_config(config) if config else {}
    values |= {name: value for name, value in given.items() if value not in (None, [])}
    return command.settings.parse(**values), command


def main(arguments: Sequence[str]) -> int:
    """The exit status: 1 for bad input, 2 for bad usage, 130 when interrupted."""
    _set_up_logging(verbose := "--verbose" in arguments)
    try:
        settings, command = read_settings(arguments)
        command.run(settings)
    except (PairsiftError, OSError, MemoryError) as error:
        if verbose:
            logging.exception("The error came from here:")
        print(f"pairsift: error: {str(error).strip() or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("pairsift: interrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0


def run() -> None:
    gc.set_threshold(200_000)  # Beam's import and graph make many objects and little garbage
    # Arrow's allocator would claim 1 GiB of address space at once, which `ulimit -v` counts.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # KiB
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main(sys.argv[1:])
    with suppress(OSError):  # whoever was reading may have gone
        sys.stdout.flush()
    # Results are on disk. After an error, other workers may be inside a kernel, where an orderly
    # shutdown would crash; after success it would only take time.
    os._exit(status)


def _set_up_logging(verbose: bool) -> None:
    logging.basicConfig(level=logging.INFO)
    if not verbose:
        logging.disable(logging.CRITICAL)
        logging.captureWarnings(True)

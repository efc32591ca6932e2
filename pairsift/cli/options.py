"""Command-line options and config files, made from the settings classes."""

import argparse
import tomllib
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from pairsift.data_schemas.nrc import ALIASES, NrcSettings
from pairsift.data_schemas.options import Settings, choices_of, types_in
from pairsift.errors import PairsiftError

POSITIONAL: dict[str, Any] = {
    "inputs": {"nargs": "*", "metavar": "FILE"},
    "pair": {"nargs": 2, "metavar": "SENTENCE"},
    "run": {"metavar": "RUN"},
}

SHORT = {"source": ["-s"], "references": ["-r"], "systems": ["-t"]}


def add_options(parser: argparse.ArgumentParser, settings: type[Settings]) -> None:
    """A group of options for each base class, titled by its docstring."""
    for section in reversed(settings.__mro__):
        if section.__bases__ != (Settings,):
            continue
        group = parser.add_argument_group(section.__doc__)
        for name, field in section.model_fields.items():  # type: ignore[attr-defined]
            if name in POSITIONAL:
                group.add_argument(name, help=field.description, default=None, **POSITIONAL[name])
            elif field.description:
                names = [
                    name,
                    *(
                        it
                        for it, meant in ALIASES.items()
                        if meant == name and settings is NrcSettings
                    ),
                ]
                flags = [*SHORT.get(name, ()), *("--" + it.replace("_", "-") for it in names)]
                group.add_argument(*flags, dest=name, default=None, **_describe(field))


def _describe(field: FieldInfo) -> dict[str, Any]:
    kinds, choices = list(types_in(field.annotation)), choices_of(field)
    metavar = field.json_schema_extra["metavar"]  # type: ignore[index]
    text = (field.description or "").replace("%", "%%")
    if bool in kinds:
        return {"action": argparse.BooleanOptionalAction, "help": text}
    if metavar and choices:
        text += ": " + ", ".join(choices)
    if not field.is_required() and field.default not in (None, (), ""):
        text += f" (default: {field.default})"
    count = len(metavar) if isinstance(metavar, tuple) else "+" if ... in kinds else None
    shown = {"help": text, "metavar": metavar or "|".join(filter(None, choices)), "nargs": count}
    return shown | ({"action": "extend"} if count == "+" else {})


def read_config(path: str) -> dict[str, Any]:
    """Keys are the options' names, with hyphens or underscores."""
    try:
        found = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise PairsiftError(f"--config: {path} is not TOML in UTF-8: {error}") from None
    return {key.lower().replace("-", "_"): value for key, value in found.items()}


def read_nrc_config(path: str) -> dict[str, Any]:
    """name=value lines. As in NRC's program, a name that means nothing is passed over."""
    lines = (
        line.partition("=")
        for line in Path(path).read_text("utf-8-sig", "surrogateescape").splitlines()
    )
    found = ((name.strip().lower().replace("-", "_"), value.strip()) for name, _, value in lines)
    named = {ALIASES.get(name, name): value for name, value in found if value}
    return {name: value for name, value in named.items() if name in NrcSettings.model_fields}

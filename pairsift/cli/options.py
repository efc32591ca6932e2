"""Command-line options and config files, made from the settings classes."""

import argparse
import tomllib
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from pairsift.data_schemas.settings import Settings, choices_of, types_in
from pairsift.errors import PairsiftError

POSITIONAL: dict[str, Any] = {
    "inputs": {"nargs": "*", "metavar": "FILE"},
    "run": {"metavar": "RUN"},
}


def add_options(parser: argparse.ArgumentParser, settings: type[Settings]) -> None:
    """A group of options for each base class, titled by its docstring."""
    for section in reversed(settings.__mro__):
        if section.__bases__ != (Settings,):
            continue
        group = parser.add_argument_group(section.__doc__)
        for name, field in section.model_fields.items():  # type: ignore[attr-defined]
            if name in POSITIONAL:
                group.add_argument(name, help=field.description, default=None, **POSITIONAL[name])
            else:
                group.add_argument("--" + name.replace("_", "-"), default=None, **_describe(field))


def _describe(field: FieldInfo) -> dict[str, Any]:
    kinds, choices = list(types_in(field.annotation)), choices_of(field)
    metavar = field.json_schema_extra["metavar"]  # type: ignore[index]
    text = (field.description or "").replace("%", "%%")
    if bool in kinds:
        return {"action": argparse.BooleanOptionalAction, "help": text}
    if metavar and choices:
        text += ": " + ", ".join(choices)
    if not field.is_required() and field.default not in (None, ()):
        text += f" (default: {field.default})"
    count = len(metavar) if isinstance(metavar, tuple) else "+" if ... in kinds else None
    return {"help": text, "metavar": metavar or "|".join(choices), "nargs": count}


def read_config(path: str) -> dict[str, Any]:
    """Keys are the options' names, with hyphens or underscores."""
    try:
        found = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise PairsiftError(f"--config: {path} is not TOML in UTF-8: {error}") from None
    return {key.lower().replace("-", "_"): value for key, value in found.items()}

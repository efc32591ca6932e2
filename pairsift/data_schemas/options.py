"""What options are declared with. The command line, config files and Python all read them."""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.fields import FieldInfo

from pairsift.errors import PairsiftError

MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}


def _parse_count(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    number = r"(\d{1,3}(?:,\d{3})+|[\d_]*\d(?:\.\d+)?(?:e\d{1,2})?)"
    match = re.fullmatch(number + r"\s*([kmbg]?)", value.strip().lower())
    if not match or re.fullmatch(r"\d{1,3}\.\d{3}", match[0]):  # 10.000 has two readings
        raise ValueError("write a count such as 5000, 250k or 10M")
    return Decimal(match[1].replace(",", "")) * MULTIPLIERS[match[2]]


def _parse_share(value: Any) -> Any:
    percent = isinstance(value, str) and re.fullmatch(r"(\d*\.?\d+) ?%", value.strip())
    return Decimal(percent[1]) / 100 if percent else value


def _path_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) or callable(value) else value


def _language_code(value: str) -> str:
    from pairsift.data_schemas.language import parse_language  # slow to import, unused by --help

    parse_language(value)
    return value


CountOrZero = Annotated[int, BeforeValidator(_parse_count), Field(ge=0, lt=2**62)]
Count = Annotated[CountOrZero, Field(gt=0)]
Share = Annotated[Decimal, BeforeValidator(_parse_share), Field(gt=0, le=1)]
Location = Annotated[str, BeforeValidator(_path_text), Field(min_length=1)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(listed)]
LanguageCode = Annotated[str, AfterValidator(_language_code)]


def option(default: Any, text: str, metavar: str | tuple[str, ...] = "", **limits: Any) -> Any:
    """A field with its help text. `...` makes it required."""
    return Field(default, description=text, json_schema_extra={"metavar": metavar}, **limits)  # type: ignore[dict-item]


def types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from types_in(argument)


def choices_of(field: FieldInfo) -> list[str]:
    literals = (it for it in types_in(field.annotation) if get_origin(it) is Literal)
    return [choice for literal in literals for choice in get_args(literal)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _fold_choices(cls, value: Any, info: ValidationInfo) -> Any:
        if not choices_of(cls.model_fields[info.field_name or ""]):
            return value
        if isinstance(value, list | tuple):
            return [str(it).lower() for it in value]
        return value.lower() if isinstance(value, str) else value

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Like the constructor, with errors in the words of the command line."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise PairsiftError(_explain(error)) from None

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        """The part of wider settings that this class declares."""
        return cls(**{name: getattr(settings, name) for name in cls.model_fields})


def flag(name: str) -> str:
    """An option as the user knows it."""
    return "the input" if name == "inputs" else "--" + name.replace("_", "-")


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return f"unknown option {name!r}"
    if problem["type"] == "missing":
        return (
            f"{flag(name)} is required"
            if len(problem["loc"]) == 1
            else f"{flag(name)} needs two values"
        )
    return f"{flag(name)}: {message} (got {problem['input']!r})"

"""A user's own scorer: a function from a list of sources and one of targets to their scores."""

import pkgutil
import runpy
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from pairsift.data_schemas.features import FEATURES


def _find(value: Any) -> Any:
    if isinstance(value, str):
        file, _, name = value.rpartition(":")
        try:
            value = (
                runpy.run_path(file)[name] if file.endswith(".py") else pkgutil.resolve_name(value)
            )
        except Exception as error:  # whatever the user's code raises
            raise ValueError(f"it cannot be loaded ({type(error).__name__}: {error})") from None
    if not callable(value) or not getattr(value, "__name__", "").isidentifier():
        raise ValueError("give a named function, as FILE.py:FUNCTION or MODULE:FUNCTION")
    if value.__name__.lower() in FEATURES:
        raise ValueError(f"{value.__name__} is the name of one of pairsift's features")
    return value


OwnScorer = Annotated[Any, BeforeValidator(_find), PlainSerializer(lambda it: it.__name__)]

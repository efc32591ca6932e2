"""A learned model as named arrays, which is how it is stored: data only, never code."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

T = TypeVar("T")


def to_arrays(model: Any, prefix: str = "") -> dict[str, np.ndarray]:
    """From dataclasses whose fields are arrays, such dataclasses, or None."""
    arrays: dict[str, np.ndarray] = {}
    for field in fields(model):
        value = getattr(model, field.name)
        if is_dataclass(value):
            arrays |= to_arrays(value, f"{prefix}{field.name}.")
        elif value is not None:
            arrays[prefix + field.name] = np.ascontiguousarray(value)
    return arrays


def from_arrays(kind: type[T], arrays: Mapping[str, np.ndarray], prefix: str = "") -> T:
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        inner, *optional = get_args(hint) or [hint]
        if not is_dataclass(inner):
            values[name] = np.require(arrays[prefix + name], requirements="W")
        elif optional and not any(key.startswith(f"{prefix}{name}.") for key in arrays):
            values[name] = None
        else:
            values[name] = from_arrays(inner, arrays, f"{prefix}{name}.")  # type: ignore[arg-type]
    return kind(**values)

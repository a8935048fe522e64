"""A measure that a user wrote: a function of an image and, if it takes two arguments, of its reference."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files.modules import load_module
from azulejo.files.png import Picture


@dataclass(frozen=True)
class OwnFunction:
    name: str
    function: Callable[..., Any]
    needs_reference: bool

    @classmethod
    def load(cls, name: str, file: Path, function_name: str) -> "OwnFunction":
        try:
            function = getattr(load_module(file), function_name)
            parameters = inspect.signature(function).parameters.values()
        except Exception as error:
            raise InputError(f"config: measures.{name}: {file}: {type(error).__name__}: {error}") from None
        required = sum(one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD for one in parameters)
        if required not in (1, 2):
            raise InputError(f"config: measures.{name}: {function_name} must take (image) or (image, reference)")
        return cls(name, function, required == 2)

    def of(self, image: str, picture: Picture, reference: Picture | None) -> float:
        """It gets copies, so that it cannot spoil another measure."""
        if self.needs_reference and reference is None:
            return math.nan
        given = [picture, reference] if self.needs_reference and reference is not None else [picture]
        try:
            value = self.function(*(own.copy() for own in given))
            return math.nan if value is None else float(value)
        except Exception as error:
            raise InputError(f"the measure '{self.name}' gave no number for {image}: {error!r}") from None

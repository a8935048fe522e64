"""The base of every settings model."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """Refuses unknown keys, so that a misspelt one cannot pass for a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def is_none(value: object) -> bool:
    """For `exclude_if`: a setting that is left out where it is unset leaves the keys of stored results as they are."""
    return value is None

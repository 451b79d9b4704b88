"""What all models share."""

import re
from fractions import Fraction
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Result(Model):
    """What a command finds, and prints with `--json`."""

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def share(text: str) -> Fraction:
    """The fraction that a percentage such as "2.5%" stands for."""
    match = re.fullmatch(r"\s*(\d{1,6}(?:[.,]\d{1,12})?|[.,]\d{1,12})\s*%\s*", text)
    if not match:
        raise ValueError(f'"{text}" is not a percentage. Write it like "3%".')
    return Fraction(match[1].replace(",", ".")) / 100


def _percentage(text: str) -> str:
    if share(text) > 1:
        raise ValueError(f'"{text}" is more than the whole. Give at most "100%".')
    return text


Percentage = Annotated[str, AfterValidator(_percentage)]
Number = int | float | str

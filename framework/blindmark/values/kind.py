"""What every kind of field type does."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

from blindmark.errors import SettingError
from blindmark.models.rules import FieldRules, FieldSpec, TypeSpec

MAX_VALUE_CHARS = 1000
MAX_QUOTE_CHARS = 20_000


class Unreadable(Exception):
    """A value says no single thing of its type. `why` is the kind of fault, such as "range"."""

    def __init__(self, why: str, detail: str = "") -> None:
        super().__init__(f"{why}: {detail}" if detail else why)
        self.why = why


@dataclass(frozen=True)
class Declared:
    """A type as one field uses it."""

    name: str
    field: FieldSpec
    rules: FieldRules
    kind_of: Callable[[FieldSpec], "Kind"]
    """Builds another type, for kinds that hold one."""
    admitted: bool = False
    """Whether its values are held ones that passed the key, which a tighter tolerance must not unread."""

    @property
    def type(self) -> TypeSpec:
        return self.rules.types[self.field.type]

    def wrong(self, key: tuple[str | int, ...], cause: str, fix: str) -> SettingError:
        return SettingError(("types", self.field.type, *key), cause, fix)


class Kind(ABC):
    """Reads and compares one field's values. The constructor raises SettingError for a wrong declaration."""

    takes: ClassVar[tuple[str, ...]] = ("options",)
    """The keys of a `[types.NAME]` table that this kind uses."""
    unit: str | None = None

    def __init__(self, declared: Declared) -> None:
        self.declared = declared

    @abstractmethod
    def read(self, value: Any) -> Any:
        """What the value says, in a hashable form that is equal for equal meanings. Raises Unreadable."""

    @abstractmethod
    def states(self, quote: str, held: Any) -> bool:
        """Whether a passage states something that agrees with the reading `held`."""

    def agrees(self, held: Any, answer: Any) -> bool:
        return bool(held == answer)

    def show(self, reading: Any) -> str:
        return str(reading)

    def allowed(self, held: Any) -> str:
        """What would agree with `held`, in words."""
        return self.show(held)

    def rule(self, held: Any) -> str:
        """The rule that decides, in words."""
        return "the readings must be equal"

    def difference(self, held: Any, answer: Any) -> str | None:
        return None

    def reading(self, value: Any) -> Any:
        """Like `read`, with None for a value that can't be read."""
        try:
            return self.read(value)
        except Unreadable:
            return None


def as_text(value: object, why: str) -> str:
    """A value as the text to read, refused at once where it is too long or of another shape."""
    if isinstance(value, int) and abs(value) >= 10**100:
        raise Unreadable("too large")
    if not isinstance(value, str | int | float | Decimal):
        raise Unreadable(why)
    text = str(value)
    if len(text) > MAX_VALUE_CHARS:
        raise Unreadable("too long", f"a value has at most {MAX_VALUE_CHARS:,} characters")
    return text


def as_given(value: object) -> str:
    """A held or answered value for people to read."""
    if isinstance(value, dict) and value.keys() == {"value", "unit"}:
        return f"{value['value']} {value['unit']}"
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

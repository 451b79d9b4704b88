"""An answer as `answers.jsonl` holds it: the pipeline's own keys, and under `observed` what the engine saw."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from blindmark.errors import BlindmarkError, at, clip, suggest
from blindmark.files.journal import read_journal
from blindmark.protocol import ERROR, LEAKED, WRITTEN, has_value


class Stored(NamedTuple):
    case: str
    repeat: int
    status: str
    value: Any = None
    url: str | None = None
    quote: str | None = None
    reason: str | None = None
    pages: list[str] | None = None
    confidence: float | None = None
    cost: dict[str, float] | None = None
    guarding: str | None = None
    """None for a case that has no answer yet."""
    seconds: float = 0
    elapsed: float = 0
    """The run's own time, over all its sittings, when the answer came."""
    leak: dict[str, str] | None = None
    findings: Sequence[str] = ()
    retries: Sequence[str] = ()
    misses: int = 0
    replaces_error: bool = False

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Stored":
        get, seen = row.get, row["observed"].get
        return cls(
            row["case"], row["repeat"], intern(row["status"]),
            get("value"), get("url"), get("quote"), get("reason"), get("pages"), get("confidence"), get("cost"),
            intern(seen("guarding")), seen("seconds", 0), seen("elapsed", 0), seen("leak"),
            seen("findings", ()), seen("retries", ()), seen("misses", 0), seen("replaces_error", False),
        )  # fmt: skip

    def ending(self, statuses: Collection[str]) -> tuple[str, str | None]:
        """The status that the case ends with under a spec's statuses and, if it is the engine's, why."""
        if self.leak:
            return LEAKED, f"cites {self.leak['url']}, which is withheld (rule: {self.leak['rule']})"
        if self.status == ERROR:
            return ERROR, self.reason or "the pipeline reported an error"
        if self.status == LEAKED or self.status not in statuses:
            fix = suggest(self.status, sorted(set(statuses) - {LEAKED, ERROR}))
            return ERROR, f'a pipeline can\'t report the status "{clip(self.status)}". {fix}'
        if self.status == WRITTEN and not has_value(self.value):
            return ERROR, "written with no value"
        return self.status, None

    def failed(self, statuses: Collection[str]) -> bool:
        return self.ending(statuses)[0] == ERROR


_NONE, _NUMBER = type(None), (int, float)
_TEXT = (str, _NONE)
# Those of Stored's fields, in order. Lines are too many to check by a model.
_TYPES: tuple[Any, ...] = (
    *(str, int, str, object, _TEXT, _TEXT, _TEXT, (list, _NONE), (*_NUMBER, _NONE), (dict, _NONE)),
    *(str, _NUMBER, _NUMBER, (dict, _NONE), (list, tuple), (list, tuple), int, bool),
)


def read_stored(path: Path) -> Iterator[tuple[int, Stored]]:
    for line, row in read_journal(path):
        try:
            stored = Stored.of(row)
            if not all(map(isinstance, stored, _TYPES)):
                raise TypeError
            yield line, stored
        except (KeyError, TypeError, AttributeError):
            raise BlindmarkError(at(path, line), "not an answer that a run stored", "Delete the line.") from None

"""Reasons to stop a run before its last case."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from blindmark.protocol import ERROR
from blindmark.runner.rig import Rig
from blindmark.runner.stored import Stored

log = logging.getLogger("blindmark")
_ANSWERS_TO_SEE_A_COST = 10


class Stop(NamedTuple):
    kind: Literal["interrupted", "budget", "failing"]
    cause: str


class Brakes:
    def __init__(self, rig: Rig, earlier: Iterable[Stored], first: Collection[tuple[str, int]]) -> None:
        """`earlier` is all that the run already holds, and `first` the cases that this sitting starts with."""
        self._rig = rig
        self._spent: Counter[str] = Counter()
        self._waiting = set(first)
        self._causes: set[str] = set()
        self._failing = not rig.adapter.recorded and 0 < rig.pipeline.stop_after <= len(first)
        self._seen = 0
        self.stop: Stop | None = None
        for stored in earlier:
            self._count(stored)

    def _count(self, stored: Stored) -> str | None:
        if stored.cost:
            self._spent.update(stored.cost)
            for name, limit in self._rig.pipeline.budget.items():
                # Sums of floats fall a hair short: ten times 0.1 is below 1.
                if self._spent[name] >= limit * (1 - 1e-9):
                    cause = f"{self._spent[name]:g} {name} spent, of a budget of {limit:g}"
                    self.stop = Stop("budget", cause)
        if not self._failing:
            return None
        status, why = stored.ending(self._rig.statuses)
        self._failing = status == ERROR
        return why

    def see(self, stored: Stored) -> None:
        why = self._count(stored)
        self._seen += 1
        if self._seen == _ANSWERS_TO_SEE_A_COST:
            for name in sorted(self._rig.pipeline.budget.keys() - self._spent.keys()):
                log.warning('No answer so far reports the cost "%s", so its budget stops nothing.', name)
        # Judged by the first cases started, since quick failures would overtake slow answers.
        if self._failing and why and (stored.case, stored.repeat) in self._waiting:
            self._waiting.remove((stored.case, stored.repeat))
            self._causes.add(re.sub(r"\d+", "", why.replace(stored.case, "")))
            if not self._waiting and len(self._causes) == 1:
                self.stop = Stop("failing", f"the first {self._rig.pipeline.stop_after} cases all failed alike: {why}")

"""Turns a sample's cases into what the runner may know of them, and finds values that still show."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from blindmark.addresses import Addresses
from blindmark.admission.key import Case
from blindmark.blindfold.assignment import Assignment
from blindmark.blindfold.guard import Withholding
from blindmark.errors import clip
from blindmark.files.rows import split_unit
from blindmark.models.spec import Spec
from blindmark.names import fold
from blindmark.protocol import TaskField, TaskRecord
from blindmark.sampling.sample import Sample
from blindmark.values.kind import Kind, as_given
from blindmark.values.quantity import Quantity
from blindmark.values.registry import kinds_of

_LINK = re.compile(r"(?:https?://|www\.)[^\s\"<>]+|[\w-]+(?:\.[\w-]+)+/[^\s\"<>]*", re.IGNORECASE)


class Hider:
    def __init__(self, spec: Spec, sample: Sample) -> None:
        self._spec, self._sample, self._addresses = spec, sample, Addresses(spec.addresses)
        self._fields = {
            name: TaskField(name=name, type=spec.fields[name].type, unit=kind.unit)
            for name, kind in kinds_of(spec).items()
        }
        self._hidden_with = {
            name: {fold(each) for each in (name, *spec.blindfold.hide_with.get(name, ()))} for name in spec.fields
        }
        self._cases: dict[str, list[Case]] = defaultdict(list)
        for case in sample.cases:
            self._cases[case.record].append(case)

    def assignment(self, case: Case, repeat: int) -> Assignment:
        record = self._sample.records[case.record]
        citations = record.citations if self._spec.blindfold.citations else None
        shown = TaskRecord(id=case.record, name=record.name, values=self.visible(case), citations=citations)
        withholding = Withholding(case.sources, record.citations, self._sample.pages)
        return Assignment(case.id, repeat, shown, self._fields[case.field], withholding)

    def visible(self, case: Case) -> dict[str, Any]:
        """The record's values that the case's task shows."""
        hiding = self._cases[case.record] if self._spec.blindfold.hide == "sampled" else [case]
        hidden = set().union(*(self._hidden_with[each.field] for each in hiding))
        return {
            # A copy, so that a pipeline can't change what later tasks show.
            name: json.loads(json.dumps(value)) if isinstance(value, list | dict) else value
            for name, value in self._sample.records[case.record].values.items()
            if fold(name) not in hidden and fold(split_unit(name)[0]) not in hidden and not self._cites(case, value)
        }

    def _cites(self, case: Case, value: Any) -> bool:
        """Whether a value hands over a citation, as a spreadsheet's "source" column does."""
        if self._spec.blindfold.citations or not (links := _LINK.findall(as_given(value))):
            return False
        sources = (url for each in self._cases[case.record] for url in each.sources)
        cited = {self._addresses.of(url) for url in (*self._sample.records[case.record].citations, *sources)}
        pieces = (piece for link in links for piece in (link, *re.split(r"[,;|]", link), link.rstrip(".,;)]")))
        return any(self._addresses.of(piece) in cited - {None} for piece in pieces)

    def giveaways(self) -> Iterator[str]:
        """Where a task still states its hidden value."""
        kinds = kinds_of(self._sample.notation.applied_to(self._spec), admitted=True)
        for case in self._sample.cases:
            kind = kinds[case.field]
            if (held := kind.reading(case.held)) is None:
                continue
            name = self._sample.records[case.record].name
            if _stated(kind, held, name):
                yield f'{case.id}: the record\'s name, "{clip(name)}", states the hidden value'
            for other, value in self.visible(case).items():
                if _shows(kind, held, case.field, other, value, declared=other in kinds):
                    yield f'{case.id}: the visible value {other} = "{clip(as_given(value))}" states the hidden one'


@cache
def _at_word_start(units: re.Pattern[str]) -> re.Pattern[str]:
    """Most names hold a unit's letters somewhere, as "Item" does, and scanning them all is slow."""
    return re.compile(rf"(?:(?<![a-z])|(?![a-z])){units.pattern}", units.flags)


def _stated(kind: Kind, held: Any, text: str) -> bool:
    if isinstance(kind, Quantity) and kind.unit:
        # A bare number in a name is the model's.
        amounts = kind.amounts_in(text, bare=False) if _at_word_start(kind.units.pattern).search(text) else []
        return any(kind.agrees(held, amount) for amount in amounts)
    return kind.declared.type.kind != "boolean" and kind.states(text, held)


def _shows(kind: Kind, held: Any, field: str, name: str, value: Any, declared: bool) -> bool:
    reading = kind.reading(value)
    if fold(field) in fold(name) and reading is not None and kind.agrees(held, reading):
        return True
    if declared and isinstance(kind, Quantity) and (reading is not None or not isinstance(value, str)):
        # A height near the width is chance, and tells a pipeline nothing.
        return reading == held and bool(kind.unit)
    label = re.sub(r"[\W_]+", " ", name) if isinstance(kind, Quantity) else ""
    return _stated(kind, held, f"{label}: {as_given(value)}")

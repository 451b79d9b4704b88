"""Names the likely cause of a disagreeing value. A diagnosis never changes a score."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from typing import Any, NamedTuple

from blindmark.errors import clip
from blindmark.scoring.scored import Scored
from blindmark.scoring.verdicts import Verdict
from blindmark.values.kind import MAX_QUOTE_CHARS, Kind, as_given
from blindmark.values.numbers import show_number
from blindmark.values.quantity import Quantity

# A slip has to explain the answer this closely, or chance would explain too many.
_CLOSE = Fraction(1, 100)
_NEAR = 2  # times the tolerance


class Diagnosis(NamedTuple):
    code: str
    evidence: str


def diagnose(scored: Scored, verdict: Verdict) -> Diagnosis | None:
    if not verdict.contradicts:
        return None
    if verdict.reading is None:
        return Diagnosis("unreadable", verdict.why or "")
    return next(_causes(scored, verdict), None)


def _causes(scored: Scored, verdict: Verdict) -> Iterator[Diagnosis]:
    """Each cause that fits, the most telling first."""
    kind, quote = scored.scorer.kinds[verdict.case.field], verdict.answer.quote
    quoted = bool(quote) and kind.states(quote or "", verdict.reading)
    if isinstance(kind, Quantity):
        if not quoted:
            yield from _compound_dropped(kind, verdict)
        yield from _slips(kind, verdict)
    yield from _another_value(scored, kind, verdict)
    if quote and not quoted and kind.declared.type.check_quote:
        yield Diagnosis("not_in_quote", f'its own quote, "{clip(quote)}", does not state {kind.show(verdict.reading)}')
    if isinstance(kind, Quantity):
        allowed = kind.margin(verdict.held).around(verdict.held)
        if abs(verdict.reading - verdict.held) <= _NEAR * allowed:
            off = kind.difference(verdict.held, verdict.reading)
            yield Diagnosis("near_miss", f"off by {off}, where {kind.show_span(allowed)} is allowed")


def _close(kind: Kind, one: Any, other: Any) -> bool:
    return bool(abs(one - other) <= _CLOSE * abs(other) if isinstance(kind, Quantity) else one == other)


def _compound_dropped(kind: Quantity, verdict: Verdict) -> Iterator[Diagnosis]:
    for text in (verdict.answer.quote, verdict.case.quote, as_given(verdict.case.held)):
        for token in kind.scanner.scan((text or "")[:MAX_QUOTE_CHARS]):
            for part in token.parts if len(token.parts) > 1 else ():
                alone = token.with_parts(part).amount(kind.own_unit)
                if _close(kind, verdict.reading, alone) and part.unit:
                    kept = f"{show_number(part.number.value)} {part.unit.name}"
                    evidence = f"the quote says {token.text}, and {kind.show(verdict.reading)} is {kept} alone"
                    yield Diagnosis("compound_dropped", evidence)


def _slips(kind: Quantity, verdict: Verdict) -> Iterator[Diagnosis]:
    """The right number under the wrong unit, or with its decimal point moved."""
    held, reading = verdict.held, verdict.reading
    written = _units_in(kind, as_given(verdict.answer.value)) or {kind.own_unit}
    quoted = _units_in(kind, verdict.answer.quote or "") | _units_in(kind, verdict.case.quote)
    confusions = [
        (taken, meant)
        for taken, meant in permutations(kind.units.by_name.values(), 2)
        if (
            taken in written or (meant in quoted and (taken.factor / meant.factor) % 10 and taken.factor > meant.factor)
        )
        # Units as near as the ounce and the troy ounce would explain any small error.
        and not 2 / 3 < taken.factor / meant.factor < 3 / 2
        and _close(kind, meant.to_base(taken.from_base(reading)), held)
    ]
    places = next((n for n in (1, -1, 2, -2, 3, -3) if held and _close(kind, reading, held * Fraction(10) ** n)), 0)
    for taken, meant in confusions:
        # 950 mm for 95 mm is a slipped decimal, unless a quote or the number itself points to another unit.
        number = taken.from_base(reading)
        if abs(places) in (0, 3) or meant in quoted - {taken} or meant == kind.own_unit:
            evidence = f"{show_number(number, digits=6)} {meant.name} would be right, and it was taken as {taken.name}"
            yield Diagnosis("unit_confused", evidence)
    if places:
        size = f"{10 ** abs(places):,} times too {'large' if places > 0 else 'small'}"
        yield Diagnosis("decimal_slipped", f"{kind.show(reading)} is {size}")


def _units_in(kind: Quantity, text: str) -> set[Any]:
    return {part.unit for token in kind.scanner.scan(text[:MAX_QUOTE_CHARS]) for part in token.parts if part.unit}


def _another_value(scored: Scored, kind: Kind, verdict: Verdict) -> Iterator[Diagnosis]:
    case, records, held_kinds = verdict.case, scored.run.sample.records, scored.scorer.held_kinds
    own = held_kinds[case.field]
    for name, value in records[case.record].values.items():
        other = held_kinds.get(name)
        # An undeclared value counts if it names a unit of this type: a bare number could be anything.
        comparable = other.declared.field.type == own.declared.field.type if other else (
            not isinstance(own, Quantity) or bool(_units_in(own, as_given(value)))
        )  # fmt: skip
        reading = (other or own).reading(value) if comparable and name != case.field else None
        if reading is not None and _close(kind, verdict.reading, reading):
            yield Diagnosis("other_field", f"the record's {name} is {clip(as_given(value))}")
    for record in (records[name] for name in records[case.record].similar):
        value = record.values.get(case.field)
        if (reading := own.reading(value)) is not None and _close(kind, verdict.reading, reading):
            yield Diagnosis("similar_record", f"the {case.field} of {record.name} is {clip(as_given(value))}")

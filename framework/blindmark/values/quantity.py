"""The kinds `quantity` and `number`."""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar

from blindmark.errors import SettingError, clip, suggest
from blindmark.models.base import Number
from blindmark.values.grammar import amounts_of_value
from blindmark.values.kind import MAX_QUOTE_CHARS, Declared, Kind, Unreadable, as_text
from blindmark.values.mentions import mentions
from blindmark.values.numbers import exact, show_number
from blindmark.values.tokens import Scanner, Token
from blindmark.values.tolerance import Margin, Path, margins
from blindmark.values.units import ONE, Unit, Units, declared_units, plain

# "600 g (1 kg)" agrees to the digits written, but is no restatement.
_WIDEST_ROUNDING = Fraction(15, 100)


class Quantity(Kind):
    """An amount with a unit. Readings are exact fractions on the scale of the type's factors."""

    takes: ClassVar[tuple[str, ...]] = ("unit", "units", "offsets", "aliases", "tolerance")

    def __init__(self, declared: Declared) -> None:
        super().__init__(declared)
        self.units, self.own_unit = self._units()
        self.unit = self.own_unit.name or None
        self.scanner = Scanner(self.units, declared.rules.words.values(), declared.rules.decimal, declared.name)
        # The tolerances are themselves read as amounts, which needs a margin first.
        self.margins: tuple[Margin, ...] = (Margin(None, None, None),)
        self.margins = margins(declared, self._size, self._span)
        self._read_text = lru_cache(maxsize=65_536)(self._parse)

    def _units(self) -> tuple[Units, Unit]:
        declared, units = self.declared, declared_units(self.declared)
        if declared.type.unit is None:
            raise declared.wrong((), "a quantity needs `unit`", "Name the unit that a bare number is in.")
        name = declared.field.unit or declared.type.unit
        if (unit := units.get(plain(name))) is None:
            owner = ("fields", declared.name) if declared.field.unit else ("types", declared.field.type)
            raise SettingError((*owner, "unit"), f'unknown unit "{name}"', suggest(name, units.by_name))
        return units, unit

    def _setting(self, written: Number, path: Path) -> tuple[Fraction, Unit]:
        # A bare number in a type's tolerance is in the type's unit, whatever unit a field has.
        bare = self.own_unit if path[0] == "fields" else self.units.get(self.declared.type.unit or "") or ONE
        try:
            if not isinstance(written, str):
                return bare.to_base(exact(written).value), bare
            first = self._amounts(written, bare)[0]
            return first.amount(bare), first.parts[0].unit or bare
        except Unreadable as fault:
            units = ", ".join(self.units.by_name)
            fix = f"Give one amount in a unit of this type: {units}." if self.unit else "Give one number."
            raise SettingError(path, f'"{written}" is no {self.declared.field.type} ({fault.why})', fix) from None

    def _size(self, written: Number, path: Path) -> Fraction:
        return self._setting(written, path)[0]

    def _span(self, written: Number, path: Path) -> Fraction:
        amount, unit = self._setting(written, path)
        if amount < unit.offset:
            raise SettingError(path, "a tolerance can't be negative", "Remove the minus sign.")
        return amount - unit.offset

    def read(self, value: Any) -> Fraction:
        if isinstance(value, str):
            return self._read_text(as_text(value, "no number"), self.own_unit.name)
        unit = self.own_unit
        if isinstance(value, dict):
            if "value" not in value or value.keys() - {"value", "unit"}:
                raise Unreadable("no number", 'an object holds "value" and "unit" alone')
            value, unit = value["value"], self._named(value.get("unit"))
            if isinstance(value, str):
                return self._read_text(as_text(value, "no number"), unit.name)
        if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
            raise Unreadable("several values" if isinstance(value, list) and len(value) > 1 else "no number")
        return unit.to_base(exact(value).value)

    def _named(self, name: object) -> Unit:
        if name is None or name == "":
            return self.own_unit
        match = self.units.pattern.fullmatch(plain(as_text(name, "unknown unit")).removesuffix("."))
        if match and (unit := self.units.get(match["unit"])):
            return unit
        raise Unreadable("unknown unit", clip(name))

    def _parse(self, text: str, bare: str) -> Fraction:
        unit = self.units.by_name.get(bare, ONE)
        return self._amounts(text, unit)[0].amount(unit)

    def _amounts(self, text: str, bare: Unit) -> list[Token]:
        tokens = self.scanner.scan(text)
        if len(tokens) == 1 and tokens[0].parts:
            return tokens
        amounts = amounts_of_value(tokens, self.units)
        if not self.declared.admitted and not all(self._restates(amounts[0], other, bare) for other in amounts[1:]):
            raise Unreadable("several values")
        return amounts

    def _restates(self, first: Token, other: Token, bare: Unit) -> bool:
        amount = first.amount(bare)
        gap = abs(amount - other.amount(bare))
        steps = (number.step * (unit or bare).factor for number, unit in (first.parts[-1], other.parts[-1]))
        rounding = min(max(steps) / 2, _WIDEST_ROUNDING * abs(amount))
        return gap <= max(self.margin(amount).around(amount), rounding)

    def amounts_in(self, passage: str, *, bare: bool = True) -> list[Fraction]:
        """The amounts that a passage states. Bare numbers count only where it states no unit at all."""
        found = list(mentions(self.scanner.scan(passage[:MAX_QUOTE_CHARS]), self.units))
        if not self.unit:
            return [mention.token.amount(ONE) for mention in found]
        return [mention.token.amount(mention.unit) for mention in found if mention.unit] or [
            mention.token.amount(self.own_unit) for mention in found if bare and not mention.counts_something
        ]

    def states(self, quote: str, held: Fraction) -> bool:
        return any(self.agrees(held, amount) for amount in self.amounts_in(quote))

    def cuts_short(self, passage: str, held: Fraction) -> bool:
        """Whether a passage has a compound where `held` should be, as when "1 lb" is quoted from "1 lb 11 oz"."""
        return any(len(token.parts) > 1 for token in self.scanner.scan(passage)) and not self.states(passage, held)

    def margin(self, held: Fraction) -> Margin:
        return next(each for each in self.margins if each.up_to is None or held <= each.up_to)

    def agrees(self, held: Fraction, answer: Fraction) -> bool:
        return self.margin(held).allows(held, answer)

    def show(self, reading: Fraction, digits: int = 10) -> str:
        return self._with_unit(self.own_unit.from_base(reading), digits)

    def show_span(self, span: Fraction) -> str:
        return self._with_unit(span / self.own_unit.factor)

    def _with_unit(self, number: Fraction, digits: int = 10) -> str:
        return f"{show_number(number, self.declared.rules.decimal, digits)} {self.own_unit.name}".strip()

    def allowed(self, held: Fraction) -> str:
        span = self.margin(held).around(held)
        return f"{self.show(held - span)} to {self.show(held + span)}" if span else self.show(held)

    def rule(self, held: Fraction) -> str:
        margin = self.margin(held)
        relative = f"relative {show_number(100 * margin.relative)}%" if margin.relative else ""
        absolute = f"absolute {self.show_span(margin.absolute)}" if margin.absolute else ""
        if not (relative or absolute):
            return "no tolerance: the amounts must be equal"
        wider, other = (absolute, relative) if margin.around(held) == margin.absolute else (relative, absolute)
        band = f", in the band up to {self.show(margin.up_to)}" if margin.up_to is not None else ""
        return wider + (f" (wider than {other})" if other else "") + band

    def difference(self, held: Fraction, answer: Fraction) -> str:
        sign = "+" if answer > held else ""
        percent = f" ({sign}{show_number(100 * (answer - held) / abs(held), digits=3)}%)" if held else ""
        return sign + self.show_span(answer - held) + percent


class PlainNumber(Quantity):
    """A number with no unit."""

    takes = ("tolerance", "nouns")

    def _units(self) -> tuple[Units, Unit]:
        return Units({}, dict.fromkeys(filter(None, map(plain, self.declared.type.nouns)), ONE)), ONE

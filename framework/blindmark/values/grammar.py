"""The grammar of a quantity, over tokens.

    value   = [label ":"] remark* amount (remark | amount)*
    remark  = qualifier | separator | note-word free-text | "(" free-text ")"

Every further amount must restate the first. Bounds, ranges, alternatives and hedges make a value
unreadable, and so does a word that no remark accounts for.
"""

from collections.abc import Iterator
from typing import NamedTuple

from blindmark.values.kind import Unreadable
from blindmark.values.tokens import Role, Token
from blindmark.values.units import Unit, Units

_NOTHING = Token(frozenset(), "")
_SPANNING = frozenset({Role.RANGE, Role.DASH})


def amounts_of_value(tokens: list[Token]) -> list[Token]:
    """The amounts of a text that is meant as one value, the first and its restatements. Raises Unreadable."""
    for token in tokens:
        if token.fault and token.fault.why == "too large":
            raise token.fault
    if not any(token.parts or token.fault for token in tokens):
        raise Unreadable("no number")
    amounts: list[Token] = []
    label = _label_length(tokens)
    depth, in_note, offered = 0, False, False
    for index, token in enumerate(tokens):
        before, after = _neighbour(tokens, index, -1), _neighbour(tokens, index, 1)
        free = in_note or depth > 0 or index < label
        if token.parts or token.fault:
            if (in_note or (depth and amounts)) and _counts_something(tokens, index):
                continue
            if token.fault:
                raise token.fault
            if token.bare and _names_unit(tokens, index):
                raise Unreadable("unknown unit", f"after {token.text}")
            if offered:
                raise Unreadable("several values")
            amounts.append(token)
            in_note = False
        elif Role.OPEN in token:
            depth += 1
        elif Role.CLOSE in token:
            depth, in_note = max(depth - 1, 0), False
        elif Role.NOTE in token:
            in_note = True
        elif token.roles & {Role.BOUND, Role.BOUND_AFTER} and not (in_note and Role.WORD in after):
            raise Unreadable("bound", token.text)
        elif Role.HEDGE in token:
            raise Unreadable("hedge", token.text)
        elif token.roles & _SPANNING or (token.text in "~∼" and before.parts):
            open_ended = Role.RANGE in token or after is _NOTHING or bool(after.parts and index > label)
            between = amounts and after.parts and (before is amounts[-1] or (Role.RANGE in token and not after.bare))
            if between or (not free and open_ended):
                raise Unreadable("range")
        elif token.roles & {Role.ALTERNATIVE, Role.TIMES}:
            if not (in_note or (depth and Role.TIMES in token)):
                raise Unreadable("several values")
            offered = offered or bool(amounts and Role.ALTERNATIVE in token and after.parts)
        elif Role.WORD in token and not free:
            raise Unreadable("unknown word", token.text)
    if not amounts:
        raise Unreadable("no number")
    return amounts


def _label_length(tokens: list[Token]) -> int:
    for index, token in enumerate(tokens):
        if Role.COLON in token:
            return index + 1
        if token.parts or token.fault:
            break
    return 0


def _neighbour(tokens: list[Token], index: int, step: int) -> Token:
    """The next token to one side, past qualifiers."""
    for at in range(index + step, min(max(index + 6 * step, -1), len(tokens)), step):
        if Role.QUALIFIER not in tokens[at]:
            return tokens[at]
    return _NOTHING


def _counts_something(tokens: list[Token], index: int) -> bool:
    """Whether a bare number belongs to the words after it, as in "2 AA batteries" or "18-55 mm lens"."""
    for token in tokens[index : index + 5]:
        if not (token.bare or token.fault or token.roles & {Role.DASH, Role.TIMES}):
            return Role.WORD in token
    return False


def _names_unit(tokens: list[Token], index: int) -> bool:
    """Whether a bare number is followed by what may be a unit that the type doesn't have."""
    following = [token for token in tokens[index + 1 : index + 3] if Role.OPEN not in token]
    return bool(following) and Role.WORD in following[0]


def label_unit(tokens: list[Token], units: Units) -> Unit | None:
    """The unit that a value's own label names, as in "depth inches: 3.1"."""
    named = (units.get(token.text) for token in reversed(tokens[: _label_length(tokens)]))
    return next(filter(None, named), None)


class Mention(NamedTuple):
    """An amount in a passage, with the unit that the passage gives its bare number, if any."""

    token: Token
    unit: Unit | None
    counts_something: bool


def mentions(tokens: list[Token], units: Units) -> Iterator[Mention]:
    """The amounts that a passage states outright: not as a bound, nor as one end of a range."""
    named: Unit | None = None
    for index, token in enumerate(tokens):
        if Role.COLON in token:
            named = None
        if not token.parts:
            # The last one wins, so that "width in mm" is not in inches.
            named = None if token.text in ("\n", ";") else _named_by_label(tokens, index, units) or named
            continue
        if _spanned(tokens, index):
            continue
        unit = token.parts[0].unit or _shared_unit(tokens, index)
        other = unit is None and _counts_something(tokens, index)
        yield Mention(token, unit or (None if other else named), other)


def _named_by_label(tokens: list[Token], index: int, units: Units) -> Unit | None:
    """The unit named just before the label's colon at `index`, or just before a number with no colon."""
    if Role.COLON not in tokens[index]:
        bracketed = Role.CLOSE in tokens[index] and index >= 2 and Role.OPEN in tokens[index - 2]
        return units.get(tokens[index - 1].text) if bracketed else None
    for token in reversed(tokens[max(index - 12, 0) : index]):
        if token.parts or token.text in ("\n", ";", ":"):
            break
        if unit := units.get(token.text):
            return unit
    return None


def _shared_unit(tokens: list[Token], index: int) -> Unit | None:
    """The unit at the end of "133 x 100 x 79 mm" or "85 (w) x 53 (h) mm"."""
    for at in range(index + 1, min(index + 20, len(tokens))):
        token = tokens[at]
        if token.parts and Role.TIMES not in tokens[at - 1]:
            break
        if token.parts and token.parts[0].unit:
            return token.parts[0].unit
        if not token.parts and len(token.text) > 1:
            break
    return None


def _spanned(tokens: list[Token], index: int) -> bool:
    before, after = _neighbour(tokens, index, -1), _neighbour(tokens, index, 1)
    if before.roles & {Role.BOUND, Role.HEDGE}:
        return True
    if Role.BOUND_AFTER in after and Role.WORD not in _neighbour(tokens, index + 1, 1):
        return True
    for step in (-1, 1):
        if not 0 <= index + 2 * step < len(tokens):
            continue
        link, other = tokens[index + step], tokens[index + 2 * step]
        left, right = (other, tokens[index]) if step < 0 else (tokens[index], other)
        # "771 g - 2 batteries" is no range; "120-130 g" is.
        linked = link.roles & _SPANNING or link.text == "~"
        if linked and other.parts and (left.bare or not right.bare):
            return True
    return False

"""The amounts that a passage, such as a quote, states outright: not as a bound, nor as one end of a range."""

from collections.abc import Iterator
from typing import NamedTuple

from blindmark.values.grammar import counts_something, is_range, label_unit, links, neighbour
from blindmark.values.tokens import Role, Token
from blindmark.values.units import Unit, Units


class Mention(NamedTuple):
    token: Token
    unit: Unit | None
    """Its own unit, or the one that the passage gives a bare number."""
    counts_something: bool


def mentions(tokens: list[Token], units: Units) -> Iterator[Mention]:
    named: Unit | None = None
    for index, token in enumerate(tokens):
        if Role.COLON in token or token.text in ("\n", ";"):
            named = None
        if not token.parts:
            continue
        named = label_unit(tokens, index, units) or named
        if not (_bounded(tokens, index) or _in_range(tokens, index)):
            unit = token.parts[0].unit or _shared_unit(tokens, index)
            other = unit is None and counts_something(tokens, index)
            yield Mention(token, unit or (None if other else named), other)


def _shared_unit(tokens: list[Token], index: int) -> Unit | None:
    """The unit at the end of "133 x 100 x 79 mm" or "85 (w) x 53 (h) x 20 mm"."""
    for at in range(index + 1, min(index + 20, len(tokens))):
        token = tokens[at]
        if token.parts and Role.TIMES not in tokens[at - 1]:
            break
        if token.parts and token.parts[0].unit:
            return token.parts[0].unit
        if not token.parts and len(token.text) > 1:
            break
    return None


def _bounded(tokens: list[Token], index: int) -> bool:
    if neighbour(tokens, index, -1).roles & {Role.BOUND, Role.HEDGE}:
        return True
    return Role.BOUND_AFTER in neighbour(tokens, index, 1) and Role.WORD not in neighbour(tokens, index + 1, 1)


def _in_range(tokens: list[Token], index: int) -> bool:
    for start in (index - 2, index):
        if start < 0 or start + 2 >= len(tokens):
            continue
        left, link, right = tokens[start : start + 3]
        between = Role.JOIN in link and Role.RANGE in neighbour(tokens, start, -1)
        # "771 g - 2 batteries" is no range; "120-130 g" is.
        spans = left.parts and right.parts and (left.bare or not right.bare)
        if spans and (between or links(link, left)) and is_range(left, link, right):
            return True
    return False

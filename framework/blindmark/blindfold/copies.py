"""Recognises a page's text inside another page."""

import re
from fractions import Fraction
from functools import lru_cache

_WORDS = re.compile(r"\w+")
_GRAM = 5


@lru_cache(maxsize=1024)
def grams(text: str) -> frozenset[int]:
    """A text's word 5-grams, as hashes so that the cache stays small."""
    words = _WORDS.findall(text.lower())
    return frozenset(map(hash, zip(*(words[start:] for start in range(_GRAM)), strict=False)))


def contains(text: str, part: str, share: Fraction) -> bool:
    """Whether `text` holds at least this share of the 5-grams of `part`."""
    wanted = grams(part)
    return bool(wanted) and len(wanted & grams(text)) >= share * len(wanted)

"""When two spellings of a name or a passage are the same."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column, field or status name without its case, spaces, hyphens, underscores and closing mark."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold().rstrip(".:")


def quoted_in(quote: str, text: str) -> bool:
    """Whether the text holds the quote: exactly, but for white space and case, and with its numbers whole."""
    wanted = "".join(quote.casefold().split())
    words = text.casefold().split()
    joined, spaced = "".join(words), " ".join(words)
    if wanted not in joined:
        return False
    # "71 g" is not on a page that says "771 g" or "1.71 g".
    start = r"(?<!\d)(?<!\d[.,])" if wanted[:1].isdigit() else ""
    end = r"(?![.,]?\d)" if wanted[-1:].isdigit() else ""
    return not (start or end) or bool(re.search(start + " ?".join(map(re.escape, wanted)) + end, spaced))

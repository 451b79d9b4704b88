"""Stored pages, read one at a time."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from blindmark.errors import BlindmarkError, at
from blindmark.files.disk import reading
from blindmark.protocol import Page

MAX_PAGE_BYTES = 20_000_000
_SHAPE = 'Each line is one object with "url", "title" and "text", in UTF-8.'


def read_pages(path: Path) -> Iterator[Page]:
    """The pages of a JSON Lines file, gzipped or not."""
    with reading(path):
        yield from _json_lines(path)


def _json_lines(path: Path) -> Iterator[Page]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_PAGE_BYTES + 1), b""), 1):
            if len(line) > MAX_PAGE_BYTES:
                raise BlindmarkError(at(path, number), "a page is larger than the limit of 20 MB", _SHAPE)
            if not line.strip():
                continue
            try:
                row = {name.strip().lower(): value for name, value in json.loads(line).items()}
                yield Page(url=row["url"], title=row.get("title") or "", text=row["text"] or "")
            except KeyError as missing:
                raise BlindmarkError(at(path, number), f"the page has no {missing}", _SHAPE) from None
            except (ValueError, AttributeError, RecursionError):
                raise BlindmarkError(at(path, number), "not a page", _SHAPE) from None

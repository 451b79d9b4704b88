"""The cells of an xlsx workbook, as what they show."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from blindmark.errors import BlindmarkError, at, clip
from blindmark.files.disk import MAX_FILE_BYTES, read_bytes

_DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, OSError, EOFError)


def read_sheets(path: Path) -> dict[str, Callable[[], Iterator[tuple[int, list[Any]]]]]:
    """For each sheet, a function that yields its numbered rows."""
    data = read_bytes(path)
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_BYTES:
            raise BlindmarkError(path, "unpacks to more than the limit of 500 MB", "Use a smaller workbook.")
        with warnings.catch_warnings(action="ignore"):
            shown, typed = (load_workbook(io.BytesIO(data), read_only=True, data_only=each) for each in (True, False))
    except _DAMAGE as error:
        fix = "Save it again as .xlsx, without a password."
        raise BlindmarkError(path, f"not an xlsx workbook ({clip(error)})", fix) from None
    return {sheet.title: partial(_rows, path, sheet, typed[sheet.title]) for sheet in shown.worksheets}


def _both(path: Path, shown: Any, typed: Any) -> Iterator[tuple[Any, Any]]:
    try:
        yield from zip(shown.iter_rows(), typed.iter_rows(), strict=True)
    except _DAMAGE as error:
        raise BlindmarkError(path, f'the sheet "{shown.title}" is damaged ({clip(error)})', "Save it again.") from None


def _rows(path: Path, shown: Any, typed: Any) -> Iterator[tuple[int, list[Any]]]:
    # Some programs write a wrong size, which would cut rows off.
    shown.reset_dimensions()
    typed.reset_dimensions()
    for line, (cells, formulas) in enumerate(_both(path, shown, typed), 1):
        for cell, formula in zip(cells, formulas, strict=True):
            if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                cause = f"the formula in {formula.coordinate} has no stored result"
                raise BlindmarkError(at(path, line), cause, "Open the workbook in a spreadsheet and save it.")
        yield line, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time | timedelta):
        return str(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    # A spreadsheet keeps 15 digits; the rest is the noise of binary fractions.
    value = float(f"{value:.15g}") if isinstance(value, float) else value
    number = int(value) if value == int(value) else value
    form = cell.number_format.split(";")[0]
    if re.fullmatch("0{2,}", form) and isinstance(number, int):
        return str(number).zfill(len(form))
    # A format such as 0.0 "kg" shows a unit that the bare number would lose.
    after = re.sub(r'^(?:"[^"]*"|[^"0#?])*', "", form)
    unit = "".join(quoted or escaped for quoted, escaped in re.findall(r'"([^"]*)"|\\(.)', after)).strip()
    return {"value": number, "unit": unit} if re.search(r"[^\W\d]|[\"']", unit) else number

"""Fills a template, and seals the page so that only its own style and script take effect."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blindmark.errors import counted
from blindmark.reporting.figures import p_value, percent, setting, span, tallied
from blindmark.reporting.html.table import MOST_CHARS, CaseTable, packed
from blindmark.reporting.html.text import Cleaner, words
from blindmark.version import __version__

_HOME = "blindmark.reporting.html"


def _position(share: float) -> str:
    return f"{100 * share:.2f}%"


def _number(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 1000 or amount == int(amount) else f"{float(f'{amount:.4g}'):,g}"


def _points(change: float) -> str:
    return f"{100 * change:+.1f}".replace("-", "−")


def _setting(value: object) -> str:
    return setting(value, MOST_CHARS)


def _hashed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def render(template: str, table: CaseTable, folders: Iterable[Path], **values: Any) -> str:
    """`folders` are places on this machine that the page's text may name and must not give away."""
    clean = Cleaner(folders)
    environment = Environment(
        loader=PackageLoader(_HOME),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    filters = (counted, p_value, percent, span, tallied, words, _number, _points, _position, _setting)
    environment.filters |= {each.__name__.lstrip("_"): each for each in filters}
    style, script = ((files(_HOME) / "templates" / name).read_text("utf-8") for name in ("report.css", "report.js"))
    policy = (
        f"default-src 'none'; style-src {_hashed(style)}; script-src {_hashed(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # With no "<" in it, the data can't close its element.
    data = packed(table, clean).replace("<", "\\u003c")
    sealed = {"style": style, "script": script, "policy": policy, "data": data}
    return environment.get_template(template).render(
        {name: Markup(text) for name, text in sealed.items()}, table=table, version=__version__, **values
    )

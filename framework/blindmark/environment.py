"""`${VAR}` in specs: filled in at the moment of use, and taken out again of all that is stored or shown."""

import json
import os
import re
from typing import Any
from urllib.parse import quote, quote_plus

from blindmark.errors import SettingError

VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")
HIDDEN = "[hidden]"
_SECRET_WORDS = r"auth(?:ori[sz]ation)?|(?:api)?key|(?:api|access|auth)?token|secret|passw(?:or)?d|cookie"
_SECRET_NAME = re.compile(rf"(?:^|[-_])(?:{_SECRET_WORDS})$", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(
    rf"((?:[?&]|^--?)(?:[\w-]*[-_])?(?:{_SECRET_WORDS})=|://[^/\s:@]*:(?=[^/\s@]+@))[^&@\s]+", re.IGNORECASE
)


class Environment:
    """Fills in variables, and remembers their values so that it can redact them."""

    def __init__(self) -> None:
        self._secrets: dict[str, str] = {}

    def expand(self, data: Any, path: tuple[str | int, ...]) -> Any:
        """`data` with each `${VAR}` filled in. `$${VAR}` stands for the text `${VAR}`."""
        if isinstance(data, dict):
            return {key: self.expand(value, (*path, key)) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.expand(item, (*path, index)) for index, item in enumerate(data)]
        if not isinstance(data, str):
            return data
        if _SECRET_NAME.search(str(path[-1])) and not VARIABLE.search(data):
            self._remember(data.rpartition(" ")[2], HIDDEN, shortest=6)
        for match in _SECRET_IN_TEXT.finditer(data):
            self._remember(match[0].removeprefix(match[1]), HIDDEN, shortest=6)
        return VARIABLE.sub(lambda match: match[0][1:] if match[1] else self._value(match[2], path), data)

    def _value(self, name: str, path: tuple[str | int, ...]) -> str:
        if name not in os.environ:
            raise SettingError(path, f"the environment variable {name} is not set", f"Export {name} first.")
        # Redacting a port or a small number would garble the answers that happen to hold it.
        self._remember(os.environ[name], f"${{{name}}}", shortest=4 if _SECRET_NAME.search(name) else 8)
        return os.environ[name]

    def _remember(self, secret: str, stand_in: str, shortest: int) -> None:
        if len(secret) >= shortest and not VARIABLE.search(secret):
            spellings = (secret, secret.strip(), quote(secret, ""), quote_plus(secret), json.dumps(secret)[1:-1])
            known = self._secrets | dict.fromkeys(filter(None, spellings), stand_in)
            self._secrets = dict(sorted(known.items(), key=lambda item: -len(item[0])))

    def redact(self, data: Any) -> Any:
        """`data` with each remembered value replaced by its variable's name."""
        if not self._secrets:
            return data
        if isinstance(data, dict):
            return {self.redact(key): self.redact(value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.redact(item) for item in data]
        if isinstance(data, str):
            for secret, stand_in in self._secrets.items():
                data = data.replace(secret, stand_in)
        return data


def mask(data: Any, name: str = "") -> Any:
    """Settings without the credentials that were typed into them rather than named as variables."""
    if isinstance(data, dict):
        return {key: mask(value, key) for key, value in data.items()}
    if isinstance(data, list):
        before = ["", *(item if isinstance(item, str) and item.startswith("-") else "" for item in data)]
        return [mask(item, flag) for item, flag in zip(data, before, strict=False)]
    if not isinstance(data, str):
        return data
    if _SECRET_NAME.search(name) and not VARIABLE.search(data):
        return HIDDEN
    return _SECRET_IN_TEXT.sub(lambda match: match[0] if "${" in match[0] else match[1] + HIDDEN, data)

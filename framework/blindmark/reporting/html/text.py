"""Makes text fit for a file that gets passed around."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from blindmark.reporting.blocks import inert


def words(name: str) -> str:
    return name.replace("_", " ")


class Cleaner:
    """Spells out control characters, and cuts this machine's paths down to their last part.

    Paths arrive inside other text: a pipeline's exception, a changed setting, a spec's name.
    """

    def __init__(self, folders: Iterable[Path]) -> None:
        # Known folders are matched whole, since their names may hold spaces.
        known = {each for folder in (*folders, Path.cwd(), Path.home()) for each in (folder, *folder.parents)}
        tops = {"/home", "/Users"}
        with suppress(OSError):
            tops |= set(map(str, Path("/").iterdir()))
        deep = sorted((str(each) for each in known if len(each.parts) > 2), key=len, reverse=True)
        starts = [re.escape(each) + r"(?![\w-])" for each in deep] + [re.escape(each) + "(?=/)" for each in tops]
        # Where text was clipped inside a path, the last part may be a folder's name, so it goes too.
        below = r"""(?:/[^/\s'"]+(?=/))*(?:/[^/'"]{0,80}…)?"""
        path = rf"(?<![\w./~-])(?:file://)?(?:{'|'.join(starts)}){below}"
        self._paths = re.compile(rf"((?i:https?)://\S+)|{path}")

    def __call__(self, text: str) -> str:
        if "/" in text:
            text = self._paths.sub(lambda found: found[1] or "…", text)
        return inert(text, keep="\n")

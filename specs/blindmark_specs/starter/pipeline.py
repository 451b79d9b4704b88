"""A pipeline to start from: it writes the first matching line that it finds. Put your own in its place."""

import re
from typing import Any

from blindmark import Task


def research(task: Task) -> dict[str, Any]:
    assert task.web is not None
    for hit in task.web.search(task.record.name):
        page = task.web.fetch(hit.url)
        if page is None or task.record.name.lower() not in page.title.lower():
            continue
        if line := re.search(rf"^{re.escape(task.field.name)}: (.+)$", page.text, re.IGNORECASE | re.MULTILINE):
            return {"status": "written", "value": line[1], "url": page.url, "quote": line[0]}
    return {"status": "not_found"}

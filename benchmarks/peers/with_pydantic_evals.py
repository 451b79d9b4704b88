"""The benchmark's job in pydantic-evals. Usage: with_pydantic_evals.py CASES SECONDS"""

import asyncio
import json
import sys
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

SECONDS = float(sys.argv[2])


async def research(name: str) -> str:
    if SECONDS:
        await asyncio.sleep(SECONDS)
    return "500 g"


rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
cases = [Case(name=row["case"], inputs=row["name"], expected_output=row["held"]) for row in rows]
dataset = Dataset(name="speed", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(research, max_concurrency=64, progress=False)
print(json.dumps({"cases": len(report.cases), "agree": report.averages().assertions}))

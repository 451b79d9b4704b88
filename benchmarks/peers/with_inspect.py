"""The benchmark's job in Inspect, with no model. Usage: with_inspect.py CASES SECONDS"""

import asyncio
import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import exact
from inspect_ai.solver import Generate, Solver, TaskState, solver

SECONDS = float(sys.argv[2])


@solver
def research() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if SECONDS:
            await asyncio.sleep(SECONDS)
        state.output = ModelOutput.from_content("none", "500 g")
        return state

    return solve


rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
samples = [Sample(id=row["case"], input=row["name"], target=row["held"]) for row in rows]
task = inspect_ai.Task(dataset=samples, solver=research(), scorer=exact())
[log] = inspect_ai.eval(task, model=None, max_samples=64, display="none", log_dir="inspect-logs")
print(json.dumps({"cases": log.results.completed_samples}))

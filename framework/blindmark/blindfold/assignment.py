"""A case as the runner knows it."""

from typing import NamedTuple

from blindmark.blindfold.guard import Withholding
from blindmark.protocol import TaskField, TaskRecord


class Assignment(NamedTuple):
    """The parts of a task, and the pages to keep from it."""

    case: str
    repeat: int
    record: TaskRecord
    field: TaskField
    withholding: Withholding

"""Turns whatever a pipeline replied into an answer that can be stored."""

import json
from typing import Any

from pydantic import ValidationError

from blindmark.adapter import PipelineFailure, jsonable
from blindmark.errors import clip, suggest
from blindmark.protocol import MAX_ANSWER_BYTES, Answer

_ENCODER = json.JSONEncoder(default=jsonable)
# NaN and Infinity are no JSON, so they are kept as the words.
_DECODER = json.JSONDecoder(parse_constant=str)


def as_json(reply: Any) -> Any:
    try:
        text = _ENCODER.encode(reply)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise PipelineFailure(f"malformed answer: {clip(error, 200)}") from None
    if len(text) > MAX_ANSWER_BYTES:
        raise PipelineFailure(f"the answer is larger than the limit of {MAX_ANSWER_BYTES:,} bytes")
    if text.count("[") + text.count("{") > 100 and _depth(reply := _DECODER.decode(text)) > 50:
        raise PipelineFailure("malformed answer: it is nested more than 50 deep")
    return _DECODER.decode(text)


def _depth(data: Any) -> int:
    depth, level = 0, [data]
    while level := [each for each in level if isinstance(each, list | dict)]:
        depth += 1
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
    return depth


def checked(answer: Any, case: str) -> dict[str, Any]:
    """The answer's keys that are set. Raises PipelineFailure for one that is malformed or another case's."""
    if not isinstance(answer, dict):
        got = "nothing" if answer is None else clip(json.dumps(answer))
        raise PipelineFailure(f'malformed answer: got {got}, not an object such as {{"status": "not_found"}}')
    try:
        valid = Answer.model_validate(answer)
    except ValidationError as invalid:
        raise PipelineFailure("malformed answer: " + " ".join(map(_explained, invalid.errors()[:3]))) from None
    if valid.case not in (None, case):
        raise PipelineFailure(f'the answer is for another case, "{clip(valid.case)}"')
    return {name: part for name, part in valid.__dict__.items() if part is not None}


def _explained(error: Any) -> str:
    name = clip(".".join(map(str, error["loc"])))
    if error["type"] == "extra_forbidden":
        return f'unknown key "{name}". {suggest(name, Answer.model_fields)} [pipeline.reply] maps a shape of your own.'
    return f"`{name}` is missing." if error["type"] == "missing" else f"`{name}`: {error['msg']}."

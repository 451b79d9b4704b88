"""Turns whatever a pipeline replied into an answer that can be stored."""

import json
from typing import Any

from pydantic import ValidationError

from blindmark.adapter import Oversized, PipelineFailure, jsonable
from blindmark.errors import clip, suggest
from blindmark.protocol import ERROR, MAX_ANSWER_BYTES, Answer

MAX_ANSWER_DEPTH = 50
_ENCODER = json.JSONEncoder(default=jsonable, ensure_ascii=False)
# NaN and Infinity are no JSON, so they are kept as the words.
_DECODER = json.JSONDecoder(parse_constant=str)


def as_json(reply: Any) -> Any:
    try:
        text = _ENCODER.encode(reply)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise PipelineFailure(f"malformed answer: {clip(error, 200)}") from None
    if len(text.encode(errors="replace")) > MAX_ANSWER_BYTES:
        raise Oversized
    data = _DECODER.decode(text)
    if text.count("[") + text.count("{") > MAX_ANSWER_DEPTH and _depth(data) > MAX_ANSWER_DEPTH:
        raise PipelineFailure(f"malformed answer: it is nested more than {MAX_ANSWER_DEPTH} deep")
    return data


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


def cost_of(answer: Any) -> dict[str, Any]:
    """The `cost` of an answer that is of no other use. It was spent all the same."""
    try:
        return {"cost": Answer(status=ERROR, cost=answer["cost"]).cost}
    except (ValidationError, KeyError, TypeError):
        return {}


def _explained(error: Any) -> str:
    name = clip(".".join(map(str, error["loc"])))
    if error["type"] == "extra_forbidden":
        return f'unknown key "{name}". {suggest(name, Answer.model_fields)} [pipeline.reply] maps a shape of your own.'
    return f"`{name}` is missing." if error["type"] == "missing" else f"`{name}`: {error['msg']}."

"""JSON bodies. One that two parsers could read differently is refused, so the gate judges what the tool will get."""

from fastapi import Request
from pydantic import BaseModel, ConfigDict

from rightful.connectors.json_rows import json_problem
from rightful.core.errors import BadInput


class Body(BaseModel):
    """The base of a request's body. A member that is unknown, such as `principal`, is an error and not ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)


async def refuse_ambiguous_json(request: Request) -> None:
    """Refuse a body that is not strict JSON, such as one that repeats a key. Routes take this as a dependency."""
    body = await request.body()
    if not body:
        return
    problem = json_problem(body)
    if problem:
        raise BadInput("bad-json", problem)

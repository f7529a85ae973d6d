"""A JSON or YAML file about an agent, and what a reader makes of it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.harness.grades import Surface
from rightful.harness.tools import Tool
from rightful.ledger.declarations.files import read_text

MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Found:
    """`harness` is the decision surface of what decides on calls, and `why` names the setting that makes it so."""

    format: str
    tools: list[Tool] = field(default_factory=list)
    harness: Surface = "specified"
    why: str = ""


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, MAX_BYTES))
    except json.JSONDecodeError as error:
        message = f"{path}, line {error.lineno}: this is not JSON: {error.msg}."
        raise BadInput("bad-json", message, file=str(path), line=error.lineno) from None
    except (RecursionError, ValueError):
        raise BadInput("too-large", f"{path} is nested too deeply, or holds too long a number.") from None

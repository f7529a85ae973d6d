"""The definition of a Python function, as a digest that a policy can pin."""

import inspect
import json
import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def definition_of(function: Callable[..., Any]) -> str:
    """The digest of what a model is told of a function: its name, signature and docstring, and not its body.

    It is the same in every process, and whether or not the function is guarded.
    """
    signature = inspect.signature(function)
    parameters = [
        [each.name, each.kind.name, _annotation(each.annotation), [] if each.default is each.empty else [each.default]]
        for each in signature.parameters.values()
    ]
    told = [getattr(function, "__name__", ""), parameters, _annotation(signature.return_annotation)]
    text = json.dumps([*told, inspect.getdoc(function)], default=_default, skipkeys=True)
    return "sha256:" + sha256(text.encode()).hexdigest()


def _annotation(annotation: object) -> str | None:
    if annotation is inspect.Signature.empty:
        return None
    return annotation if isinstance(annotation, str) else _ADDRESS.sub("", inspect.formatannotation(annotation))


def _default(value: object) -> object:
    return sorted(map(repr, value)) if isinstance(value, set | frozenset) else _ADDRESS.sub("", repr(value))

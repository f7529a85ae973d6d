"""The definition of a Python function, as a digest that a policy can pin.

It is the same in every process and every release, and whether or not the function is guarded.
"""

import inspect
import json
import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from rightful.gate.schemas.callables import docstring_of, name_of

_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def definition_of(function: Callable[..., Any]) -> str:
    """Digest what a model is told of a function: its name, signature and docstring, and not its body."""
    signature = inspect.signature(function)
    definition = [
        name_of(function),
        [_describe_parameter(parameter) for parameter in signature.parameters.values()],
        _describe_annotation(signature.return_annotation),
        docstring_of(function),
    ]
    text = json.dumps(definition, default=_describe_default, skipkeys=True)
    return "sha256:" + sha256(text.encode()).hexdigest()


def _describe_parameter(parameter: inspect.Parameter) -> list[Any]:
    # The list tells a default of None from no default.
    default = [] if parameter.default is parameter.empty else [parameter.default]
    return [parameter.name, parameter.kind.name, _describe_annotation(parameter.annotation), default]


def _describe_annotation(annotation: object) -> str | None:
    if annotation is inspect.Signature.empty:
        return None
    if isinstance(annotation, str):
        return annotation
    return _MEMORY_ADDRESS.sub("", inspect.formatannotation(annotation))


def _describe_default(value: object) -> object:
    """Describe a default that is not JSON, leaving out what differs between processes."""
    if isinstance(value, set | frozenset):
        return sorted(repr(member) for member in value)
    return _MEMORY_ADDRESS.sub("", repr(value))

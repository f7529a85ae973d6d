"""What people use as a tool: a function, a method, a partial or a callable object."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


def function_behind(tool: Callable[..., Any]) -> Callable[..., Any]:
    """Give the function or method that does a tool's work. It has the annotations, and says if the work is async."""
    tool = _without_partials(tool)
    if inspect.isroutine(tool) or inspect.isclass(tool) or hasattr(tool, "__wrapped__"):
        return tool
    method: Callable[..., Any] = tool.__call__  # type: ignore[operator]
    return method


def names_around(tool: Callable[..., Any]) -> dict[str, Any]:
    """Give the names of the module in which a tool's annotations were written."""
    names: dict[str, Any] = getattr(inspect.unwrap(function_behind(tool)), "__globals__", {})
    return names


def is_validated_by_pydantic(tool: Callable[..., Any]) -> bool:
    """Say whether a tool is wrapped by `validate_call`, which marks its wrapper in this way."""
    return hasattr(function_behind(tool), "raw_function")


def name_of(tool: Callable[..., Any]) -> str:
    """Give a tool's own name, or else that of a partial's function, or of an object's class."""
    inner = _without_partials(tool)
    return getattr(tool, "__name__", None) or getattr(inner, "__name__", None) or type(inner).__name__


def docstring_of(tool: Callable[..., Any]) -> str | None:
    """Give a tool's own docstring, or else that of a partial's function, or of an object's class or method."""
    if isinstance(tool, functools.partial) and "__doc__" not in vars(tool):
        return docstring_of(tool.func)
    function = function_behind(tool)
    if function is tool or tool.__doc__:
        return inspect.getdoc(tool)
    return inspect.cleandoc(function.__doc__) if function.__doc__ else None


def look_like(wrapper: Callable[..., Any], tool: Callable[..., Any]) -> None:
    """Give a wrapper a tool's name, docstring and signature, from which frameworks make its schema."""
    function = function_behind(tool)
    functools.update_wrapper(wrapper, function)
    if function is tool:
        return
    signature = inspect.signature(tool)
    names = {*signature.parameters, "return"}
    wrapper.__name__ = name_of(tool)
    wrapper.__doc__ = docstring_of(tool)
    wrapper.__annotations__ = {name: value for name, value in wrapper.__annotations__.items() if name in names}
    wrapper.__dict__["__signature__"] = signature


def _without_partials(tool: Callable[..., Any]) -> Callable[..., Any]:
    while isinstance(tool, functools.partial):
        tool = tool.func
    return tool

"""What the docstrings of declarations say of their keys. The editor's schema and the reference both show it."""

import ast
import inspect
import re
from functools import cache
from itertools import pairwise

from rightful.ledger.declarations.table import Column, Declaration

_ATTRIBUTE = re.compile(r"^    (\w+): (.+(?:\n        .+)*)", re.MULTILINE)


def description_of(cls: type[Declaration], column: Column) -> str | None:
    """Find what the docstrings say of a key, or else of the kind of declaration that it holds."""
    for owner in cls.__mro__:
        if column.attribute in inspect.get_annotations(owner) and column.attribute in _descriptions_in(owner):
            return _descriptions_in(owner)[column.attribute]
    return summary_of(column.kind) if column.nested else None


@cache
def _descriptions_in(cls: type) -> dict[str, str]:
    """Read a class's `Attributes:`, and the docstrings under its fields."""
    descriptions = dict(_ATTRIBUTE.findall(inspect.getdoc(cls) or ""))
    (definition,) = ast.parse(inspect.getsource(cls)).body
    assert isinstance(definition, ast.ClassDef)
    for statements in pairwise(definition.body):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                descriptions[name] = text
    return {name: " ".join(text.split()) for name, text in descriptions.items()}


def summary_of(cls: type) -> str:
    """Give the first paragraph of a class's docstring, on one line."""
    return " ".join((inspect.getdoc(cls) or "").partition("\n\n")[0].split())

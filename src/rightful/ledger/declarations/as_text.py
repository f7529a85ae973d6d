"""Writes a declaration for a person to read, under the keys of its file. Every rule is given letter for letter."""

from collections.abc import Collection, Iterator
from typing import Any

from rightful.ledger.declarations.scalars import text_of
from rightful.ledger.declarations.table import Column, Declaration, table

_INDENT = "  "


def as_text(declaration: Declaration, *, defaults: bool = False, without: Collection[str] = ()) -> str:
    """Write a declaration with one key on each line, and the keys of its parts indented.

    Args:
        declaration: What to write.
        defaults: Whether to write the keys that hold their default, too.
        without: Keys of its own to leave out.
    """
    return "\n".join(_lines(declaration, defaults=defaults, without=without))


def _lines(declaration: Declaration, *, defaults: bool, without: Collection[str] = ()) -> Iterator[str]:
    for column in table(type(declaration)).values():
        value = getattr(declaration, column.attribute)
        if column.key in without or value in (None, (), {}):
            continue
        if defaults or value != column.default:
            yield from _under(column.key, _lines_of_value(column, value, defaults=defaults), is_nested=column.nested)


def _lines_of_value(column: Column, value: Any, *, defaults: bool) -> list[str]:
    if column.many == "named":
        lines = []
        for name, part in value.items():
            lines += _under(name, list(_lines(part, defaults=defaults)), is_nested=True)
        return lines
    if column.nested:
        return list(_lines(value, defaults=defaults))
    if column.many == "set":
        return [f"[{', '.join(text_of(item) for item in value)}]"]
    return text_of(value).splitlines()


def _under(key: str, lines: list[str], *, is_nested: bool) -> list[str]:
    """Put a value's lines under their key, or beside it if the value is one plain line."""
    if len(lines) == 1 and not is_nested:
        return [f"{key}: {lines[0]}"]
    return [f"{key}:", *(_INDENT + line for line in lines)]

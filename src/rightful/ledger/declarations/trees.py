"""Between declarations and trees of mappings, lists and text. A value is read by its key's type, never guessed."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Literal, TypeVar, get_args, get_origin

from rightful.core.errors import suggest
from rightful.core.times import parse_duration, show_duration
from rightful.ledger.declarations.table import Column, Declaration, Path, Source, Words, stored_columns, table

D = TypeVar("D", bound=Declaration)
IRI = object()
"""The key under which a tree read from records gives each node's IRI."""


def build(cls: type[D], tree: Any, source: Source, path: Path = ()) -> D:
    """The declaration that a tree spells. An unknown key is an error."""
    columns = table(cls)
    if tree is None:
        tree = {}
    elif not isinstance(tree, dict):
        values = [tree] if len(cls.SHORTHAND) == 1 else tree
        if not isinstance(values, list) or not values or len(values) != len(cls.SHORTHAND):
            raise source.error(path, f"expected a mapping, with keys among: {', '.join(columns)}.")
        tree = dict(zip(cls.SHORTHAND, values, strict=True))
    found: dict[str, Any] = {"iri": tree.get(IRI), "written_at": path, "written_in": source}
    for key, value in tree.items():
        if key in columns:
            if value is None and not columns[key].nested:
                raise source.error((*path, key), "this key has no value. Give one, or remove the key.")
            found[columns[key].attribute] = _column(columns[key], value, source, (*path, key))
        elif key is not IRI:
            hint = " Write a number with no comma, as in 1000.5." if key[:1].isdigit() else suggest(key, columns)
            raise source.error((*path, key), f"unknown key {key!r}.{hint}")
    for column in columns.values():
        if column.required and column.attribute not in found:
            raise source.error(path, f"the key {column.key!r} is missing.")
    return cls(**found)


def _column(column: Column, value: Any, source: Source, path: Path) -> Any:
    if column.many == "named":
        if not isinstance(value or {}, dict):
            raise source.error(path, "expected a mapping from names to their declarations.")
        named = {name: build(column.kind, value[name], source, (*path, name)) for name in sorted(value or {})}
        for name, declaration in named.items():
            object.__setattr__(declaration, "name", name)
        return named
    if column.nested:
        return build(column.kind, value, source, path)
    try:
        if column.many == "set":
            return tuple(
                sorted({_scalar(column.kind, item) for item in (value if isinstance(value, list) else [value])})
            )
        return _scalar(column.kind, value)
    except ValueError as error:
        raise source.error(path, str(error)) from None


def _scalar(kind: Any, text: Any) -> Any:
    if kind is Words and isinstance(text, list) and all(isinstance(word, str) for word in text):
        text = " ".join(text)
    if not isinstance(text, str):
        raise ValueError("expected one value, not a list or a mapping. If it is a rule, put it in quotes.")
    if get_origin(kind) is Literal:
        if text.lower() not in get_args(kind):
            raise ValueError(f"{text!r} is not one of: {', '.join(get_args(kind))}.{suggest(text, get_args(kind))}")
        return text.lower()
    if kind is bool:
        if text.lower() not in ("true", "false"):
            raise ValueError(f"{text!r} is neither true nor false.")
        return text.lower() == "true"
    if kind in (int, float):
        try:
            if math.isfinite(number := kind(text.removesuffix(".0") if kind is int else text)) and (
                kind is float or abs(number) < 2**63
            ):
                return number
        except (ValueError, OverflowError):
            pass
        raise ValueError(f"{text!r} is not {'a whole number' if kind is int else 'a number, such as 0.8'}.")
    return parse_duration(text) if kind is timedelta else kind(text)


def written(value: Any) -> Any:
    """A scalar as it stands in RDF."""
    return show_duration(value).replace(" ", "") if isinstance(value, timedelta) else value


def text_of(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(written(value))


def tree_of(declaration: Declaration) -> dict[str, Any]:
    """Give the tree that builds this declaration. For an unchanged file, it is the same in every release."""
    tree: dict[str, Any] = {}
    for column in stored_columns(declaration):
        key = column.key
        value, convert = getattr(declaration, column.attribute), tree_of if column.nested else text_of
        if column.many == "named":
            tree[key] = {name: convert(item) for name, item in value.items()}
        elif value is not None:
            tree[key] = [convert(item) for item in value] if column.many == "set" else convert(value)
    return tree


def children(declaration: Declaration, column: Column) -> Iterator[Declaration]:
    value = getattr(declaration, column.attribute)
    yield from value.values() if column.many == "named" else filter(None, [value])

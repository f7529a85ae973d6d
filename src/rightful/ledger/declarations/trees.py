"""Between declarations and trees of mappings, lists and text. An unknown key is an error, never ignored."""

from collections.abc import Iterator
from typing import Any, TypeVar

from rightful.core.errors import suggest_if_close
from rightful.ledger.declarations.scalars import read_scalar, text_of
from rightful.ledger.declarations.table import Column, Declaration, Path, Source, stored_columns, table

AnyDeclaration = TypeVar("AnyDeclaration", bound=Declaration)

IRI = object()
"""The key under which a tree that was read from records gives each node's IRI."""


def build(cls: type[AnyDeclaration], tree: Any, source: Source, path: Path = ()) -> AnyDeclaration:
    """Build a declaration from a tree, which stands at `path` in `source`.

    Raises:
        BadInput: A key is unknown or missing, or a value is not of its key's type.
    """
    columns = table(cls)
    mapping = _as_mapping(cls, tree=tree, source=source, path=path)
    attributes: dict[str, Any] = {"iri": mapping.get(IRI), "written_at": path, "written_in": source}
    for key, value in mapping.items():
        if key is IRI:
            continue
        key_path = (*path, key)
        if key not in columns:
            raise source.error(key_path, f"unknown key {key!r}.{_hint_for_unknown(key, columns)}")
        column = columns[key]
        attributes[column.attribute] = _read_column(column, value=value, source=source, path=key_path)
    for column in columns.values():
        if column.required and column.attribute not in attributes:
            raise source.error(path, f"the key {column.key!r} is missing.")
    return cls(**attributes)


def _as_mapping(cls: type[Declaration], *, tree: Any, source: Source, path: Path) -> dict[Any, Any]:
    """Return a tree as a mapping, with the keys that its class's shorthand leaves out."""
    if tree is None:
        return {}
    if isinstance(tree, dict):
        return tree
    values = [tree] if len(cls.SHORTHAND) == 1 else tree
    if not isinstance(values, list) or not values or len(values) != len(cls.SHORTHAND):
        raise source.error(path, f"expected a mapping, with keys among: {', '.join(table(cls))}.")
    return dict(zip(cls.SHORTHAND, values, strict=True))


def _hint_for_unknown(key: str, columns: dict[str, Column]) -> str:
    # In `{max: 1,000}`, YAML takes `000` for a key.
    if key[:1].isdigit():
        return " Write a number with no comma, as in 1000.5."
    return suggest_if_close(key, columns) or f" The keys here are: {', '.join(columns)}."


def _read_column(column: Column, *, value: Any, source: Source, path: Path) -> Any:
    if value is None and not column.nested:
        raise source.error(path, "this key has no value. Give one, or remove the key.")
    if column.many == "named":
        return _build_named(column.kind, trees=value or {}, source=source, path=path)
    if column.nested:
        return build(column.kind, tree=value, source=source, path=path)
    try:
        if column.many == "set":
            return _read_set(column.kind, value)
        return read_scalar(column.kind, value)
    except ValueError as error:
        raise source.error(path, str(error)) from None


def _build_named(cls: type[Declaration], *, trees: Any, source: Source, path: Path) -> dict[str, Declaration]:
    """Build each declaration of a mapping, in the order of their names."""
    if cls.LISTED_BY_NAME and not isinstance(trees, dict):
        try:
            trees = dict.fromkeys(_read_set(str, trees))
        except ValueError:
            raise source.error(path, "expected a list of names, or a mapping from names to their keys.") from None
    if not isinstance(trees, dict):
        raise source.error(path, "expected a mapping from names to their declarations.")
    named = {}
    for name in sorted(trees):
        declaration = build(cls, tree=trees[name], source=source, path=(*path, name))
        # It is frozen, and `replace` would run its checks a second time.
        object.__setattr__(declaration, "name", name)
        named[name] = declaration
    return named


def _read_set(kind: Any, value: Any) -> tuple[Any, ...]:
    """Read a list, or one value alone, as a sorted tuple without repeats."""
    items = value if isinstance(value, list) else [value]
    return tuple(sorted({read_scalar(kind, item) for item in items}))


def tree_of(declaration: Declaration) -> dict[str, Any]:
    """Return the tree that builds this declaration. For an unchanged file, it is the same in every release."""
    tree: dict[str, Any] = {}
    for column in stored_columns(declaration):
        value = getattr(declaration, column.attribute)
        convert = tree_of if column.nested else text_of
        if value is None:
            continue
        if column.many == "named":
            tree[column.key] = {name: convert(item) for name, item in value.items()}
        elif column.many == "set":
            tree[column.key] = [convert(item) for item in value]
        else:
            tree[column.key] = convert(value)
    return tree


def children(declaration: Declaration, column: Column) -> Iterator[Declaration]:
    """Yield the declarations in a nested column."""
    value = getattr(declaration, column.attribute)
    if column.many == "named":
        yield from value.values()
    elif value:
        yield value

"""Between declarations and records. Each part of a declaration is one record, and each of its keys one property."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from rightful.core.errors import suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.vocabulary import expand
from rightful.graph import turtle
from rightful.graph.shacl.commit_check import check_commit
from rightful.ledger.command import Command
from rightful.ledger.declarations.scalars import as_stored, text_of
from rightful.ledger.declarations.table import Column, Declaration, Path, Source, stored_columns, table
from rightful.ledger.declarations.trees import IRI, AnyDeclaration, build, children
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

NAME = "core:name"

Describe: TypeAlias = Callable[[Any], Mapping[str, Any]]
"""A function that gives the properties of any node of a graph, by their terms."""


def mint(transaction: Transaction, declaration: Declaration, origins: dict[str, Declaration] | None = None) -> Record:
    """Mint a declaration, after its parts. If `origins` is given, note there which part each record came from."""
    properties: dict[str, Any] = {NAME: declaration.name or None}
    for column in stored_columns(declaration):
        if column.nested:
            parts = [mint(transaction, part, origins) for part in children(declaration, column)]
            properties[column.term] = tuple(part.iri for part in parts)
        else:
            properties[column.term] = as_stored(getattr(declaration, column.attribute))
    record = transaction.mint_properties(declaration.TYPE, properties)
    if origins is not None:
        origins[record.iri] = declaration
    return record


def check_shapes(declaration: Declaration) -> None:
    """Check a declaration's records against the shapes, without storing them.

    Raises:
        BadInput: The first violation, at the line that causes it.
    """
    transaction: Transaction = Transaction(View(), Command(kind="check", subject="check", content={}))
    origins: dict[str, Declaration] = {}
    mint(transaction, declaration, origins)
    rdf = turtle.write(transaction.id, transaction.minted)
    violations = check_commit([(transaction.id, rdf)])
    if violations:
        first = violations[0]
        origin = origins[first.focus]
        raise origin.error(_key_of(type(origin), first.path), first.message)


def _key_of(cls: type[Declaration], property_iri: str | None) -> str:
    """Return the key that is stored as a property, or the empty text if none is."""
    for key, column in table(cls).items():
        if expand(column.term) == property_iri:
            return key
    return ""


def stored(cls: type[AnyDeclaration], iri: Iri, view: View) -> AnyDeclaration:
    """Read a declaration back from its record and those of its parts. The view's cache keeps the result."""

    def describe(node: Iri) -> Mapping[str, Any]:
        return view.record(node).properties

    def read(_: object) -> AnyDeclaration:
        source = Source(iri.short, lines={})
        tree = graph_tree(cls, node=iri, describe=describe, source=source)
        return build(cls, tree=tree, source=source)

    return view.cache.get((cls, iri), read)


def graph_tree(
    cls: type[Declaration], *, node: Any, describe: Describe, source: Source, path: Path = ()
) -> dict[Any, Any]:
    """Return the tree of the declaration that is at a node of a graph.

    Raises:
        BadInput: A property is unknown or has too many values, or a part that needs a name has none of its own.
    """
    columns = {column.term: column for column in table(cls).values()}
    tree: dict[Any, Any] = {IRI: node if isinstance(node, Iri) else None}
    for term, found in describe(node).items():
        column = columns.get(term)
        if column is None and term in (NAME, "core:current"):  # An export says the second of a version in force.
            continue
        if column is None:
            raise source.error(path, f"unknown property {term}.{suggest(term, columns)}")

        values = _as_tuple(found)
        key_path = (*path, column.key)
        if column.many == "one" and len(values) > 1:
            raise source.error(key_path, f"{term} has {len(values)} values. Keep one.")
        if column.many == "named":
            tree[column.key] = _named_trees(column, nodes=values, describe=describe, source=source, path=key_path)
        elif not values:
            continue
        elif column.nested:
            tree[column.key] = graph_tree(column.kind, node=values[0], describe=describe, source=source, path=key_path)
        elif column.many == "set":
            tree[column.key] = [text_of(value) for value in values]
        else:
            tree[column.key] = text_of(values[0])
    return tree


def _named_trees(
    column: Column, *, nodes: tuple[Any, ...], describe: Describe, source: Source, path: Path
) -> dict[str, Any]:
    """Return the trees of some nodes, by the nodes' names."""
    trees: dict[str, Any] = {}
    for node in nodes:
        name = describe(node).get(NAME)
        if not isinstance(name, str) or name in trees:
            raise source.error(path, f"each value of {column.term} needs one {NAME} of its own.")
        trees[name] = graph_tree(column.kind, node=node, describe=describe, source=source, path=(*path, name))
    return trees


def _as_tuple(found: Any) -> tuple[Any, ...]:
    if found is None:
        return ()
    if isinstance(found, tuple):
        return found
    return (found,)

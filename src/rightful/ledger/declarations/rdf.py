"""Between declarations and records."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rightful.core.errors import suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.vocabulary import expand
from rightful.graph import turtle
from rightful.graph.shacl.commit_check import check_commit
from rightful.ledger.command import Command
from rightful.ledger.declarations.table import Declaration, Path, Source, stored_columns, table
from rightful.ledger.declarations.trees import IRI, build, children, text_of, written
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

D = TypeVar("D", bound=Declaration)
NAME = "core:name"


def mint(run: Transaction, declaration: Declaration, origins: dict[str, Declaration] | None = None) -> Record:
    """Mint a declaration and its parts. `origins` learns which declaration each record came from."""
    properties: dict[str, Any] = {NAME: declaration.name or None}
    for column in stored_columns(declaration):
        if column.nested:
            properties[column.term] = tuple([mint(run, part, origins).iri for part in children(declaration, column)])
        else:
            value = written(getattr(declaration, column.attribute))
            properties[column.term] = str(value) if isinstance(value, str) else value
    record = run.mint_properties(declaration.TYPE, properties)
    if origins is not None:
        origins[record.iri] = declaration
    return record


def check_shapes(declaration: Declaration) -> None:
    """Raise the first violation of the shapes as an error at the line that causes it."""
    run: Transaction = Transaction(View(), Command("check", "check", {}))
    origins: dict[str, Declaration] = {}
    mint(run, declaration, origins)
    for violation in check_commit([(run.id, turtle.write(run.id, run.minted))]):
        origin = origins[violation.focus]
        keys = (key for key, column in table(type(origin)).items() if expand(column.term) == violation.path)
        raise origin.error(next(keys, ""), violation.message)


def stored(cls: type[D], iri: Iri, view: View) -> D:
    """The declaration that a stored record and its parts spell."""

    def read(_: object) -> D:
        source = Source(iri.short, {})
        return build(cls, graph_tree(cls, iri, lambda node: view.record(node).properties, source), source)

    return view.cache.get((cls, iri), read)


def graph_tree(
    cls: type[Declaration], node: Any, describe: Callable[[Any], Mapping[str, Any]], source: Source, path: Path = ()
) -> dict[Any, Any]:
    """The tree of a node, given a function that lists the properties of any node."""
    columns = {column.term: column for column in table(cls).values()}
    tree: dict[Any, Any] = {IRI: node if isinstance(node, Iri) else None}
    for term, found in describe(node).items():
        values = found if isinstance(found, tuple) else () if found is None else (found,)
        if term not in columns:
            if term != NAME:
                raise source.error(path, f"unknown property {term}.{suggest(term, columns)}")
            continue
        column = columns[term]
        here = (*path, column.key)
        if column.many == "one" and len(values) > 1:
            raise source.error(here, f"{term} has {len(values)} values. Keep one.")
        if column.many == "named":
            tree[column.key] = {}
            for value in values:
                name = describe(value).get(NAME)
                if not isinstance(name, str) or name in tree[column.key]:
                    raise source.error(here, f"each value of {term} needs one {NAME} of its own.")
                tree[column.key][name] = graph_tree(column.kind, value, describe, source, (*here, name))
        elif values and column.nested:
            tree[column.key] = graph_tree(column.kind, values[0], describe, source, here)
        elif values:
            tree[column.key] = list(map(text_of, values)) if column.many == "set" else text_of(values[0])
    return tree

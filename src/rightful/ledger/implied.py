"""Records that an entry leaves out, because they follow from those that it stores. Whoever reads it sees them too.

A module that has such records names their classes in its `implied_classes`, and has an `implied.py` with the three
functions that are here. Only the gate does, for the clauses that were not required.
"""

from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType

from rightful.core.iris import Iri
from rightful.core.modules import MODULES
from rightful.core.records import Record

_MODULE_BY_CLASS = {name: module for module in MODULES for name in module.implied_classes}
TYPES = frozenset(f"{module.prefix}:{name}" for name, module in _MODULE_BY_CLASS.items())
"""The types of record that only `read` gives whole."""


@cache
def _part_for(class_name: str) -> ModuleType:
    return _MODULE_BY_CLASS[class_name].part("implied")


def may_be_left_out(iri: Iri) -> bool:
    """Say whether a record is of a class that an entry may leave out, or store in part."""
    return iri.kind in _MODULE_BY_CLASS


def read(iri: Iri, find_stored: Callable[[Iri], Record | None]) -> Record | None:
    """Find a record, stored or implied, with its links to implied ones."""
    class_name = iri.kind
    if class_name not in _MODULE_BY_CLASS:
        return find_stored(iri)
    record: Record | None = _part_for(class_name).read(iri, find_stored)
    return record


def completed(stored: Sequence[Record]) -> list[Record]:
    """List all the records of an entry, given those that it stores."""
    records = list(stored)
    for part in {_part_for(record.iri.kind) for record in stored if record.iri.kind in _MODULE_BY_CLASS}:
        records = part.completed(records)
    return records


def statements(transaction: str, body: str) -> str:
    """Write in Turtle the records that a body implies, and the links to them."""
    parts = dict.fromkeys(_part_for(class_name) for class_name in _MODULE_BY_CLASS if f"<{class_name}1> " in body)
    return "".join([part.statements(transaction, body) for part in parts])

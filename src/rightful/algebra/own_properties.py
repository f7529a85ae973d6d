"""Fields under the user's own properties.

Each is stored on the first evidence that takes it from its row, and nowhere else. So a total over the property counts
a row once, however many types of evidence the row gives, and counts no row that was not admitted.
"""

from collections.abc import Mapping

from rightful.algebra import records
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import iri_of
from rightful.core.literals import write_properties
from rightful.core.records import Properties, Record, Scalar
from rightful.core.vocabulary import PREFIXES
from rightful.ledger.transaction import Transaction


class _MappedEvidence(records.Evidence):
    """New evidence with some of the user's properties. Read back from a store, it is plain evidence that keeps them."""

    own_values: Mapping[str, Scalar]
    """The values, by the full IRIs of their properties."""

    @property
    def properties(self) -> Properties:
        return {**super().properties, **self.own_values}

    def _write(self, base: str) -> str:
        own_properties = {f"<{iri}>": value for iri, value in self.own_values.items()}
        return super()._write(base) + write_properties(own_properties, base)


def with_own_properties(
    transaction: Transaction, purpose: Purpose, evidence: records.Evidence, *, event: records.Event
) -> records.Evidence:
    """Add to evidence that is about to be minted those of its fields that are mapped, and are not stored yet."""
    declared = purpose.events[event.name].fields
    mapped = {name: field.own_property for name, field in declared.items() if field.own_property}
    if not mapped:
        return evidence
    taken: set[str] = set()
    for record in transaction.minted:
        if isinstance(record, records.Evidence) and record.anchor == event.iri:
            taken.update(record.fields)
    own_values = {}
    for name, value in evidence.fields.items():
        if name in mapped and name not in taken:
            own_values[iri_of(purpose, mapped[name])] = value
    return _MappedEvidence(**vars(evidence), own_values=own_values)


def without_own_properties(record: Record) -> Record:
    """Return a record as rules see it. To them, the user's properties are those of the loads alone."""
    if not isinstance(record, records.Evidence):
        return record
    ours = {term: value for term, value in record.properties.items() if term.partition(":")[0] in PREFIXES}
    if len(ours) == len(record.properties):
        return record
    return record.with_properties(ours)

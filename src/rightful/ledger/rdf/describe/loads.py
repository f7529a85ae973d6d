"""The loads in force. The index merges them, so what each one holds is counted from the journal."""

import re
from collections import Counter

from rightful.ledger.loads.knowledge import LoadedGraph
from rightful.ledger.rdf.describe.asking import Asker
from rightful.ledger.rdf.describe.fields import LISTED
from rightful.ledger.rdf.describe.results import DescribedClass, DescribedField, DescribedLoad
from rightful.ledger.rdf.describe.terms import TYPE, members_query

# Neither a subject nor a property holds a space, and a literal holds no line break.
_PROPERTY = re.compile(r"\n[^ ]+ <([^ ]+)> ")
_CLASS = re.compile(rf"\n[^ ]+ <{re.escape(TYPE)}> <([^ <]+)> ")


def describe_load(asker: Asker, load: LoadedGraph) -> DescribedLoad:
    """Count a load's classes and properties, in one pass and in bounded memory."""
    members: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    with asker.session.journal().reading():
        for text in load.ntriples():
            members.update(_CLASS.findall(f"\n{text}"))
            uses.update(_PROPERTY.findall(f"\n{text}"))
    del uses[TYPE]

    classes = []
    for name, count in _largest_first(asker, members):
        classes.append(DescribedClass(name=name, count=count, query=members_query(asker, name)))
    properties = []
    for name, count in _largest_first(asker, uses):
        pattern = f"?subject {name} ?value"
        text = f"SELECT ?subject ?value {{ {pattern} }} LIMIT {LISTED}"
        query = asker.offer(f"Which are some values of {name}?", text)
        properties.append(DescribedField(name=name, count=count, pattern=pattern, query=query))
    record = load.record
    return DescribedLoad(
        name=record.name, version=record.version, triples=record.triples, classes=classes, properties=properties
    )


def _largest_first(asker: Asker, counts: Counter[str]) -> list[tuple[str, int]]:
    ordered = sorted(counts, key=lambda iri: (-counts[iri], iri))
    return [(asker.spell(iri), counts[iri]) for iri in ordered]

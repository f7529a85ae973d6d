"""Tools, with the fields of their arguments and results. docs/graph/calls.md says how JSON is in the graph."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from rightful.core.vocabulary import PREFIXES, expand
from rightful.ledger.rdf.describe import fields
from rightful.ledger.rdf.describe.asking import Asker, literal
from rightful.ledger.rdf.describe.fields import Column, Tally
from rightful.ledger.rdf.describe.results import DescribedField, DescribedTool, FieldGroup

_MAX_NODES = 25
"""Into how many places with objects or lists one group is followed, the outermost first. Each takes a query."""
_FIELD = PREFIXES["field"]
_ITEM = expand("gate:item")
_OTHER_FIELD = expand("gate:otherField")
_EACH_CALL_ONCE = "FILTER NOT EXISTS { ?call gate:resumes ?earlier }"
_MEMBERS = (
    "?link ?member FILTER (?link NOT IN (rdf:type, gate:position, gate:fieldName, gate:remainder)) "
    "OPTIONAL { ?member gate:fieldName ?key } OPTIONAL { ?member gate:value ?inner } OPTIONAL { ?member a ?class } "
    "BIND (COALESCE(?inner, ?member) AS ?value)"
)


class _Place(NamedTuple):
    """A place in some JSON, and the way to it in SPARQL."""

    name: str
    """Such as `lines[].price`. It is empty for the whole."""
    subject: str
    path: str
    """The property path from the subject to the place. It is empty if the subject is there already."""
    before: str = ""
    """The patterns that bind the subject."""
    is_in_a_list: bool = False

    def along(self, step: str, name: str) -> "_Place":
        """Go on by a property."""
        return self._replace(name=name, path=f"{self.path}/{step}".removeprefix("/"))

    def bound_to(self, variable: str) -> str:
        """Write the patterns that bind a variable to what is here."""
        if not self.path:
            return f"{self.before}BIND ({self.subject} AS {variable})"
        return f"{self.before}{self.subject} {self.path} {variable}"

    def members(self) -> str:
        """Write the patterns that bind each member of the object or the list that is here."""
        if not self.path:
            return f"{self.before}{self.subject} {_MEMBERS}"
        return f"{self.bound_to('?node')} . ?node {_MEMBERS}"

    def child(self, link: str, key: str | None) -> "_Place":
        """Go to a member's node or, after `field:NAME`, to its literal."""
        if link == _ITEM:
            return self.along("gate:item", f"{self.name}[]")._replace(is_in_a_list=True)
        if link.startswith(_FIELD):
            key = link.removeprefix(_FIELD)
            return self.along(f"field:{key}", self._name_of(key))
        if link != _OTHER_FIELD:  # The whole is one text or number.
            return self
        assert key is not None
        member = f"{self.subject}_"
        reaching = self.along("gate:otherField", "").bound_to(member)
        before = f"{reaching} . {member} gate:fieldName {literal(key)} . "
        return self._replace(name=self._name_of(key), subject=member, path="", before=before)

    def _name_of(self, key: str) -> str:
        if not key.replace("-", "_").isidentifier():
            key = json.dumps(key, ensure_ascii=False)
        if not self.name:
            return key
        return f"{self.name}.{key}"


class _Scope(NamedTuple):
    """Which records to look at."""

    counted: str
    """The patterns that bind each record once."""
    totalled: str
    """Those for the records whose numbers one would add up."""
    totalled_as: str
    """Those records, in words."""


def describe_tool(asker: Asker, row: Mapping[str, Any]) -> DescribedTool:
    """Describe a tool, given its row of queries/describe/tools.rq."""
    tool = row["tool"]
    calls = f"?call a gate:Intent ; gate:tool {literal(tool)}"
    scope = _Scope(
        counted=f"{calls} {_EACH_CALL_ONCE}",
        totalled=f"?call gate:tool {literal(tool)} ; gate:attempted true .",
        totalled_as="the calls that were let through",
    )
    latest = f"{calls} ; prov:generatedAtTime ?time {_EACH_CALL_ONCE}"
    root = _Place(name="", subject="?call", path="gate:argument")
    arguments = _group(asker, "arguments", scope, root=root, count=row["calls"], latest=latest, called="calls")
    results = [_results(asker, tool, kind=found["kind"]) for found in asker.bundled("results", tool=tool)]
    return DescribedTool(name=tool, calls=row["calls"], attempts=row["attempts"], arguments=arguments, results=results)


def _results(asker: Asker, tool: str, *, kind: str) -> FieldGroup:
    facts = f"?fact a gate:Fact ; gate:tool {literal(tool)} ; core:name {literal(kind)}"
    # A result that is too old for a rule is still one that the tool gave, so these are not just the current ones.
    standing = "FILTER NOT EXISTS { ?withdrawal core:withdraws ?fact }"
    scope = _Scope(counted=f"{facts} {standing}", totalled=f"{facts} {standing}", totalled_as="the results")
    latest = f"{facts} ; prov:generatedAtTime ?time {standing}"
    root = _Place(name="", subject="?fact", path="gate:data")
    return _group(asker, kind, scope, root=root, count=asker.count(scope.counted), latest=latest, called="results")


def _group(asker: Asker, name: str, scope: _Scope, *, root: _Place, count: int, latest: str, called: str) -> FieldGroup:
    """Describe the fields under a root. `latest` binds each record and its `?time`."""
    described = []
    columns = []
    cut = False
    places = [root]
    # The list grows while it is read, which makes it a queue.
    for number, place in enumerate(places):
        if number == _MAX_NODES:
            cut = True
            break
        tallies = fields.measure(asker, f"{scope.counted} {place.members()}", by=["link", "key"])
        cut = cut or len(tallies) == fields.MAX_TALLIES
        for of_member in _by_member(place, tallies):
            main = next((tally for tally in of_member if tally.type != "null"), of_member[0])
            child = place.child(*main.key)
            types = {tally.type for tally in of_member}
            if types & {"object", "list"}:
                places.append(child)
            at_value = child
            if not main.key[0].startswith(_FIELD) and any(tally.is_literal for tally in of_member):
                at_value = child.along("gate:value", child.name)
            field = _field(asker, scope, at_value, of_member)
            described.append(field)
            if main.is_literal and not child.is_in_a_list and not child.before:
                columns.append(Column(field.name, at_value.path, is_always_there=field.count == count))

    listing = fields.listing(latest, first=["?time"], record=root.subject, columns=columns, order="DESC(?time)")
    query = asker.offer(f"Which are the latest {called}?", listing)
    return FieldGroup(name=name, count=count, fields=sorted(described, key=_name_of), cut=cut, query=query)


def _name_of(field: DescribedField) -> str:
    return field.name


def _by_member(place: _Place, tallies: list[Tally]) -> list[list[Tally]]:
    """Group tallies by the member's name, since a null is reached in another way than the member's values."""
    by_name: dict[str, list[Tally]] = defaultdict(list)
    for tally in tallies:
        by_name[place.child(*tally.key).name].append(tally)
    return [by_name[name] for name in sorted(by_name)]


def _field(asker: Asker, scope: _Scope, place: _Place, tallies: list[Tally]) -> DescribedField:
    name = place.name or "value"
    reaching = place.bound_to("?value")
    pattern = f"{scope.counted} {reaching}"
    if not any(tally.is_literal for tally in tallies):
        query = asker.offer(f"How often is {name} given?", f"SELECT (COUNT(*) AS ?count) {{ {pattern} }}")
    elif fields.is_numeric(tallies):
        of = f"{name} in {scope.totalled_as}"
        query = fields.query_on_values(asker, tallies, f"{scope.totalled} {reaching}", of=of)
    else:
        query = fields.query_on_values(asker, tallies, pattern, of=name)
    return fields.described(name, tallies, pattern=pattern, query=query)

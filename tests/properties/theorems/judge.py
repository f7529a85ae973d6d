"""An export, read with nothing of the library's but its prefixes. The theorems are judged on this."""

from collections import defaultdict
from datetime import datetime
from functools import cache, cached_property

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES

READERS = {"double": float, "integer": int, "dateTime": datetime.fromisoformat}
ABSENCES = ("Rejection", "NoReading", "NoSignal", "Hold", "Deferral", "Block", "QueueEntry", "Proposal")


@cache
def short(iri):
    return next((f"{name}:{iri.removeprefix(base)}" for name, base in PREFIXES.items() if iri.startswith(base)), iri)


class Node:
    """`place` is its position in the order of commit."""

    def __init__(self, iri):
        self.iri, self.run, self.kind, self.place = iri, iri.partition("/")[0], None, None
        self.values = defaultdict(list)

    def __repr__(self):
        return self.iri

    def __getitem__(self, name):
        (value,) = self.all(name)
        return value

    def all(self, name):
        return self.values.get(name, [])

    def get(self, name):
        return self[name] if self.all(name) else None

    def under(self, prefix):
        return {name.removeprefix(prefix): self[name] for name in self.values if name.startswith(prefix)}

    @property
    def operator(self):
        return self["prov:wasGeneratedBy"].kind

    @property
    def time(self):
        return self["prov:generatedAtTime"]

    @property
    def purpose(self):
        return f"{self['alg:purpose']['core:name']}@{self['alg:purpose']['core:version']}"

    @property
    def case(self):
        return self.purpose, self["alg:entity"]

    @property
    def grounds(self):
        return self.all("prov:wasDerivedFrom") + self.all("prov:hadMember")

    @cached_property
    def cone(self):
        """Itself, and all that it rests on."""
        return frozenset([self]).union(*(ground.cone for ground in self.grounds))


class Graph:
    def __init__(self, file):
        self.file, self.nodes, known = file, [], {}

        def term(value):
            if isinstance(value, ox.Literal):
                return READERS.get(value.datatype.value.partition("#")[2], str)(value.value)
            return known.get(value.value) or known.setdefault(value.value, Node(value.value))

        for quad in ox.parse(path=file):
            node = term(quad.subject)
            if node.place is None:
                node.place = len(self.nodes)
                self.nodes.append(node)
            if not quad.predicate.value.endswith("ns#type"):
                node.values[short(quad.predicate.value)].append(term(quad.object))
            elif not (kind := short(quad.object.value)).startswith("prov:"):
                node.kind = kind.partition(":")[2]

    def of(self, *kinds):
        return [node for node in self.nodes if node.kind in kinds]

    @cached_property
    def results(self):
        """What each invocation generated."""
        found = defaultdict(list)
        for node in self.nodes:
            for call in node.all("prov:wasGeneratedBy"):
                found[call].append(node)
        return found

    @cached_property
    def withdrawals(self):
        return self.of("Withdrawal")

    def withdrawn_before(self, node):
        return {each["core:withdraws"] for each in self.withdrawals if each.place < node.place}

    def arrows_before(self, node):
        """The names of the arrows that stood when a record was made."""
        gone = self.withdrawn_before(node)
        return {each["core:name"] for each in self.of("Arrow") if each.place < node.place and each not in gone}

    def canonical(self, without_runs=(), without=()):
        """The graph with each record renamed to its position, less what comes from a store's own keys."""
        nodes = [node for node in self.nodes if node.run not in without_runs]
        names = {node: f"#{number}" for number, node in enumerate(nodes)}
        omitted = {"core:publicKey", "core:signature", "core:statement", *without}
        return [
            (node.kind, {k: {names.get(v, v) for v in held} for k, held in node.values.items() if k not in omitted})
            for node in nodes
        ]


def closure(arrows):
    """The pairs that a path of these arrows connects, by Warshall's algorithm."""
    pairs = {(arrow["from"], arrow["to"]) for arrow in arrows}
    for middle in {source for source, _ in pairs}:
        pairs |= {(a, d) for a, b in pairs for c, d in pairs if b == middle == c}
    return pairs


def items(collection):
    return [
        item
        for member in collection.all("prov:hadMember")
        for item in (items(member) if member.kind == "WindowBlock" else [member])
    ]

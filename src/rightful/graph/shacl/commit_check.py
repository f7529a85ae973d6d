"""SHACL on some entries alone, with the findings that their records would have in the whole graph.

The records that the entries mint are the targets. One that they only cite must satisfy `sh:class` without becoming a
target, so `sh:class C` is compiled as `sh:class C'`, a stand-in: a cited record is typed with the stand-in of its
class, and a few triples put each real class below its stand-ins. The entries' own text is validated untouched.

The `sh:sparql` constraints of a commit see one entry at a time, so the size of a batch never changes their verdict.

A module's shapes target only its own classes. So a commit reads and compiles just those of the modules that wrote it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.vocabulary import BASE
from rightful.graph import turtle
from rightful.graph.shacl.commit_queries import CommitQueries
from rightful.graph.shacl.engines import compile_core
from rightful.graph.shacl.shapes import (
    SH,
    SUBCLASS_OF,
    TYPE,
    Statement,
    Statements,
    add_list,
    core_only,
    expand_targets,
    our_hierarchy,
)
from rightful.graph.shacl.violations import VIOLATION, Violation

_STAND_IN = "urn:x-rightful:class:"
_RUN = slice(len(SCHEME), len(SCHEME) + TRANSACTION_DIGITS)
_LOCAL = _RUN.stop + 1
_SHORT = 4096
_MODULES = {
    "alg": f"<{BASE}shapes/algebra#>",
    "con": f"<{BASE}shapes/contracts#>",
    "mem": f"<{BASE}shapes/continuity#>",
    "har": f"<{BASE}shapes/harness#>",
    "gate": f"<{BASE}shapes/gate#>",
}
"""The prefix of each module's classes, and the namespace of its shapes."""
_TYPES = re.compile(r"\n<\w+> a ([\w:]+),([\w:]+)")


def _with_stand_ins(shapes: Statements, below: dict[str, list[str]]) -> tuple[Statements, list[frozenset[str]]]:
    """The shapes with stand-ins for classes, and the classes behind each stand-in, by its number.

    In a nested shape, `sh:class` costs the engine time for every subclass at every value. So an `sh:or` of classes
    becomes one stand-in, and a shape's `sh:not` classes become a list of the types that a value may not have.
    """
    sizes = Counter(subject for subject, _, _ in shapes)
    only = {s: c.value for s, c in shapes.pairs(SH + "class") if sizes[s] == 1 and isinstance(s, ox.BlankNode)}
    unions: dict[frozenset[str], int] = {}

    def stand_in(classes: Iterable[str]) -> ox.NamedNode:
        return ox.NamedNode(f"{_STAND_IN}{unions.setdefault(frozenset(classes), len(unions))}")

    result: list[Statement] = []
    excluded: dict[object, list[str]] = {}
    for shape, name, value in shapes:
        if name == SH + "class":
            result.append((shape, name, stand_in([value.value])))
        elif name == SH + "or" and all(choice in only for choice in shapes.members(value)):
            result.append((shape, SH + "class", stand_in(only[choice] for choice in shapes.members(value))))
        elif name == SH + "not" and value in only:
            excluded.setdefault(shape, []).append(only[value])
        else:
            result.append((shape, name, value))
    for shape, classes in excluded.items():
        members = sorted({member for name in classes for member in below.get(name, [name])})
        banned = add_list([stand_in(classes), *map(ox.NamedNode, members)], result)
        types, among = ox.BlankNode(), ox.BlankNode()
        result += [(shape, SH + "node", types), (types, SH + "path", ox.NamedNode(TYPE))]
        result += [(types, SH + "not", among), (among, SH + "in", banned)]
    return Statements(result), list(unions)


class LocalShapes:
    """Some shapes, compiled for entries that mint no class with an `unused` prefix."""

    def __init__(self, shapes: Statements, below: dict[str, list[str]], unused: Collection[str] = ()) -> None:
        shapes = expand_targets(shapes, below)
        self._queries = CommitQueries(shapes)
        shapes = core_only(shapes)
        targets = shapes.pairs(SH + "targetClass")
        self._targets = {turtle.prefixed(target.value) for shape, target in targets if shapes.is_active(shape)}
        shapes, unions = _with_stand_ins(shapes, below)
        self._check = compile_core(Statements([*shapes, *self._queries.shapes]))
        stand_ins: dict[str, list[str]] = {}
        for number, union in enumerate(unions):
            for member in sorted({member for name in union for member in below.get(name, [name])}):
                stand_ins.setdefault(member, []).append(f"is:{number}")
        minted = (name for name in stand_ins if turtle.prefixed(name).partition(":")[0] not in unused)
        self._hierarchy = [
            (name.rpartition("#")[2], f"<{name}> <{SUBCLASS_OF}> {','.join(stand_ins[name])} .\n") for name in minted
        ]
        # PROV has an Entity and so do we. An IRI always names our class.
        ours = {name: above for name, above in stand_ins.items() if not turtle.prefixed(name).startswith("prov:")}
        self._types = {name.rpartition("#")[2]: ",".join(above) for name, above in ours.items()}

    def check(self, bodies: Sequence[tuple[str, str]], absent: Collection[str] = ()) -> list[Violation]:
        """The Core findings on these entries' records. A cited record is taken to exist unless it is in `absent`."""
        return self._check(self._document(bodies, absent))

    def check_commit(self, bodies: Sequence[tuple[str, str]]) -> list[Violation]:
        """The Core findings, and those that the `sh:sparql` constraints of a commit have on each entry alone."""
        found, from_queries = self._check_with_queries(bodies)
        if len(bodies) == 1:
            return found + from_queries
        # What a query finds in an entry it also finds in the whole batch, so one run has cleared all other entries.
        suspects = {violation.focus[_RUN] for violation in from_queries}
        for run, body in bodies:
            if run in suspects:
                found += self._check_with_queries([(run, body)])[1]
        return found

    def _check_with_queries(self, bodies: Sequence[tuple[str, str]]) -> tuple[list[Violation], list[Violation]]:
        """Give the findings of Core, and those of the queries."""
        document = self._document(bodies)
        from_core: list[Violation] = []
        from_queries: list[Violation] = []
        for result in self._check(document + self._queries.markers(document)):
            if finding := self._queries.finding(result):
                from_queries.append(finding)
            else:
                from_core.append(result)
        return from_core, from_queries

    def _document(self, bodies: Sequence[tuple[str, str]], absent: Collection[str] = ()) -> str:
        runs, types = {run for run, _ in bodies}, self._types.get
        text = "".join([body for _, body in bodies])
        # For a short text, parsing the classes that it never names would be a fifth of the work.
        hierarchy = [line for name, line in self._hierarchy if len(text) > _SHORT or name in text]
        cited = [
            f"<{iri}> a {kinds} .\n"
            for iri in turtle.cited(text)
            if iri[_RUN] not in runs and iri not in absent and (kinds := types(iri[_LOCAL:].rstrip("0123456789")))
        ]
        return "".join([f"@prefix is: <{_STAND_IN}> .\n", *hierarchy, turtle.document(bodies), *cited])

    def count_targets(self, bodies: Sequence[tuple[str, str]]) -> int:
        return sum(not self._targets.isdisjoint(types) for _, body in bodies for types in _TYPES.findall("\n" + body))


@cache
def our_local_shapes(*unused: str) -> LocalShapes:
    """Our shapes, less the files of the modules that have these prefixes."""
    texts = (path.read_text("utf-8") for path in sorted(resources.SHAPES.glob("*.ttl")))
    needed = (text for text in texts if not any(_MODULES[prefix] in text for prefix in unused))
    quads = (quad for text in needed for quad in ox.parse(text, ox.RdfFormat.TURTLE, rename_blank_nodes=True))
    return LocalShapes(Statements.of(quads), our_hierarchy(), unused)


def check_commit(bodies: Sequence[tuple[str, str]]) -> list[Violation]:
    """What stops these entries, each given as its run and its body, from being committed. A warning does not."""
    unused = [prefix for prefix in _MODULES if not any(f"> a {prefix}:" in body for _, body in bodies)]
    findings = our_local_shapes(*unused).check_commit(bodies)
    found = {violation for violation in findings if violation.severity == VIOLATION}
    return sorted(found, key=Violation.sort_key)

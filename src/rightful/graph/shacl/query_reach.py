"""The reach of an `sh:select`: the path, from `$this`, of every triple that can change its solutions.

A variable is *anchored* once a path from `$this` is known to hold all of its values that matter. A triple pattern with
an anchored end is a step further along that path. One with none may match anywhere.
"""

import threading
from collections.abc import Iterator
from typing import Any, TypeAlias

import rdflib
from rdflib import paths as rdflib_paths
from rdflib.plugins.sparql.algebra import translateQuery
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from rightful.graph.shacl.paths import Chain, Choice, Jump, Path, Repeat, Step, inverse

_Anchors: TypeAlias = dict[Any, Path]
"""The path to each anchored variable or blank node."""
_Pattern: TypeAlias = tuple[Any, Path, Any]

_THIS = rdflib.Variable("this")
_SHAPE_PATH = rdflib.Variable("PATH")
_PASSING_ROWS_ON = ("Filter", "Extend")
_WITH_OWN_SCOPE = ("SelectQuery", "ToMultiSet", "Distinct", "Reduced", "Slice", "OrderBy", "AggregateJoin", "Group")
_KEYWORDS = {"values": "VALUES", "Minus": "MINUS", "Graph": "GRAPH", "ServiceGraphPattern": "SERVICE"}
_PARSER_LOCK = threading.Lock()
"""rdflib's parser is not safe for threads."""


class QueryReach:
    """Reads a query. Making one raises ValueError, with a clause that says why, if its reach cannot be told.

    Attributes:
        path: The reach.
        iris: The IRIs in its patterns, spelt as in N-Triples.
    """

    def __init__(self, text: str, prefixes: dict[str, str], *, shape_path: Path) -> None:
        self._shape_path = shape_path
        self._read: list[Path] = []
        self.iris: set[str] = set()
        try:
            with _PARSER_LOCK:
                query = translateQuery(parseQuery(text), initNs=prefixes)
        except Exception as error:  # rdflib raises plain Exception, too.
            raise ValueError(f"its query cannot be read: {error}") from error
        self._visit(query.algebra, given={_THIS: Chain()}, joined={})
        self.path = Choice(tuple(self._read))

    def _visit(self, node: Any, *, given: _Anchors, joined: _Anchors) -> _Anchors:
        """Note what a part of the algebra reads, and return the anchors of the variables that it always binds.

        `given` are bound beforehand, everywhere. `joined` are those of the rows with which its own will be joined.
        """
        if node.name == "BGP":
            return self._visit_triples(node.triples, given | joined)
        if node.name == "Join":
            left = self._visit(node.p1, given=given, joined=joined)
            return self._visit(node.p2, given=given, joined=joined | left) | left
        if node.name == "LeftJoin":
            left = self._visit(node.p1, given=given, joined=joined)
            right = self._visit(node.p2, given=given, joined=left)
            self._visit_tests(node, given=given, joined=right | left)
            return left
        if node.name == "Union":
            left = self._visit(node.p1, given=given, joined=joined)
            right = self._visit(node.p2, given=given, joined=joined)
            return {variable: Choice((left[variable], right[variable])) for variable in left.keys() & right.keys()}
        if node.name in _PASSING_ROWS_ON:
            bound = self._visit(node.p, given=given, joined=joined)
            self._visit_tests(node, given=given, joined=bound)
            return bound
        if node.name == "Project":
            self._visit(node.p, given=given if _THIS in node.PV else {}, joined={})
            return {}
        if node.name in _WITH_OWN_SCOPE:
            self._visit(node.p, given=given, joined={})
            self._visit_tests(node, given=given, joined={})
            return {}
        raise ValueError(f"its query has {_KEYWORDS.get(node.name, 'a form')}, whose reach cannot be told")

    def _visit_tests(self, node: Any, *, given: _Anchors, joined: _Anchors) -> None:
        """Visit the pattern of each EXISTS in a part's expressions."""
        expressions = [value for key, value in node.items() if key not in ("p", "p1", "p2")]
        for test in _tests_in(expressions):
            self._visit(test.graph, given=given, joined=joined)

    def _visit_triples(self, triples: list[Any], known: _Anchors) -> _Anchors:
        anchors = dict(known)
        ends = [end for subject, _, value in triples for end in (subject, value)]
        for end in ends:
            if isinstance(end, rdflib.URIRef):
                self.iris.add(f"<{end}>")
        waiting = [(subject, self._path(verb), value) for subject, verb, value in triples]
        while waiting:
            pattern = min(waiting, key=lambda pattern: _distance(pattern, anchors))
            waiting.remove(pattern)
            subject, path, value = pattern
            if isinstance(subject, rdflib.URIRef):
                anchors.setdefault(subject, Jump(f"<{subject}>"))
            if subject not in anchors:
                anchors[subject] = Chain((anchors.get(value, Jump(None)), inverse(path)))
            reached = Chain((anchors[subject], path))
            self._read.append(reached)
            if isinstance(value, rdflib.Variable | rdflib.BNode):
                anchors.setdefault(value, reached)
        return {end: anchors[end] for end in ends if end in anchors}

    def _path(self, verb: Any) -> Path:
        match verb:
            case rdflib.URIRef():
                self.iris.add(f"<{verb}>")
                return Step(f"<{verb}>")
            case rdflib.Variable():
                return self._shape_path if verb == _SHAPE_PATH else Step(None)
            case rdflib_paths.InvPath():
                return inverse(self._path(verb.arg))
            case rdflib_paths.SequencePath():
                return Chain(tuple(self._path(part) for part in verb.args))
            case rdflib_paths.AlternativePath():
                return Choice(tuple(self._path(part) for part in verb.args))
            case rdflib_paths.MulPath() if verb.more:
                return Repeat(self._path(verb.path))
            case rdflib_paths.MulPath():
                return Choice((Chain(), self._path(verb.path)))
        # What is left is a negated set of properties.
        if all(isinstance(part, rdflib.URIRef) for part in verb.args):
            return Step(None)
        return Choice((Step(None), Step(None, backwards=True)))


def _distance(pattern: _Pattern, anchors: _Anchors) -> int:
    """Rank a pattern: forwards from a known node is best, then backwards from one, and last from anywhere."""
    subject, _, value = pattern
    if subject in anchors or isinstance(subject, rdflib.URIRef):
        return 0
    return 1 if value in anchors else 2


def _tests_in(expression: Any) -> Iterator[Any]:
    """Yield the outermost EXISTS and NOT EXISTS of an expression, or of a list of them."""
    if isinstance(expression, CompValue):
        if expression.name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
            yield expression
        else:
            yield from _tests_in(list(expression.values()))
    elif isinstance(expression, list):
        for part in expression:
            yield from _tests_in(part)

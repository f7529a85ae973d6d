"""Random shapes and data, on which the engines are compared with each other and with pyshacl as it is published."""

import random
import re
from collections import Counter

import pyoxigraph as ox
import rdflib

from rightful.core.errors import BadInput
from rightful.core.vocabulary import OWL, RDF, RDFS, SH, XSD
from rightful.graph.rdflib_terms import from_rdflib, quietly
from rightful.graph.shacl.literals import is_well_formed
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.user_shapes import check_shapes
from rightful.graph.shacl.validation import validate_graph

PREFIXES = {"ex": "http://example.org/", "sh": SH, "xsd": XSD, "rdf": RDF, "rdfs": RDFS, "owl": OWL}
HEAD = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in PREFIXES.items())
NODES = ["ex:a", "ex:b", "ex:c", "ex:d"]
CLASSES = ["ex:A", "ex:B", "ex:C"]
PROPERTIES = ["ex:p", "ex:q", "ex:r"]
KINDS = ["IRI", "Literal", "BlankNode", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral"]


def typed(**texts):
    return [f'"{text}"^^xsd:{name}' for name, listed in texts.items() for text in listed.split("|")]


NUMBERS = ["0", "1", "2", "-3", "1.5", "2.0", "1e0", *typed(int="2")]
TEXTS = ['""', '"a"', '"ab"', '"B1"', '"é"', '"a"@en', '"b"@en', '"b"@en-GB', '"c"@de']
PLAIN_LITERALS = [*NUMBERS, *TEXTS]
UNORDERED_LITERALS = typed(hexBinary="0F|xyz", integer="x", byte="300")
"""pyshacl knows which of these are ill-formed, but would compare any with a number."""
ODD_LITERALS = [
    *UNORDERED_LITERALS,
    *(
        "true",
        "false",
        r'"a\n"',
        r'"a\nb"',
        '"a b"',
        '"&"',
        '"c"@en-GB-oxendict',
        '"{"^^rdf:JSON',
        '"<a"^^rdf:XMLLiteral',
    ),
    *typed(
        integer=f"01|1_0| 1|{'9' * 30}|{'9' * 29}8|9007199254740993",
        decimal=f"0.{'1' * 25}|1.|1e3|{'9' * 25}.5|9007199254740992.5",
        double="NaN|INF|inf|0.1|9007199254740992",
        float="0.1|-0",
        boolean="1|TRUE",
        nonNegativeInteger="-1|0",
        date="2026-01-01|2026-01-02Z|2026-02-30|2024-02-29|-0044-03-15",
        dateTime="2026-01-01T00:00:00Z|2026-01-01T05:00:00|2026-03-01T00:00:00|2026-01-01T24:00:00|2026-01-01T24:00:01",
        dateTimeStamp=f"2026-02-01T00:00:00Z|2026-02-01T00:00:00|2026-02-01T00:00:00.{'1' * 20}Z",
        time=f"10:00:00|11:00:00Z|24:30:00|10:00:00.{'1' * 20}",
        duration="P1D|P1M|P30D|PT|PT1.5S|PT1.S|PT.5S",
        dayTimeDuration="P2D|P1Y",
        gYear="2025|2026|26",
        gMonthDay="--02-29|--02-30",
        base64Binary="YQ==|a",
        token="a| a",
        language="en|e n",
        NCName="é1|a:b",
        anyURI="a|b",
    ),
]
PLAIN_PATTERNS = ['"^a"', '"b$"', r'"\\d"', '"^[a-z]*$"', '"^b" ; sh:flags "i"', '"^(?!a)"', r'"(.)\\1"']
ODD_PATTERNS = ['"^a$"', '"a.b" ; sh:flags "s"', '"^b" ; sh:flags "m"', '"a." ; sh:flags "q"']
ODD_PATTERNS += [r'"^\\p{L}+$"', '"^[a-z-[b]]+$"', '"[a&&b]"', '"a b" ; sh:flags "x"']


class Case:
    """Shapes and data from a seed. A `plain` case avoids all that pyshacl is known to get wrong."""

    def __init__(self, seed, *, plain):
        self.random = random.Random(seed)
        self.plain = plain
        self.is_rare = self.random.random() < 0.25
        self.literals = PLAIN_LITERALS
        self.has_bounds = self.random.random() < 0.5
        if not self.has_bounds:
            self.literals = PLAIN_LITERALS + UNORDERED_LITERALS
        if not plain:
            start = self.random.randrange(len(ODD_LITERALS))  # Neighbours are alike, and so can be compared.
            self.literals = ODD_LITERALS[start : start + 7] + self.random.sample(PLAIN_LITERALS + ODD_LITERALS, 4)
        self.shapes = "\n".join(self.targeted_shape(name) for name in ("ex:S", "ex:T"))
        self.data = "\n".join(self.statement() for _ in range(self.random.randint(6, 22)))

    def pick(self, choices):
        return self.random.choice(choices)

    def some(self, make, least=1, most=3):
        return " ".join(make() for _ in range(self.random.randint(least, most)))

    def term(self):
        return self.pick(self.pick([NODES, self.literals]))

    def statement(self):
        subject = self.pick([*NODES, "_:x"])
        chance = self.random.random()
        if chance < 0.25:
            return f"{subject} a {self.pick([*CLASSES, 'ex:S'])} ."
        if chance < 0.3:
            return f"{self.pick([*CLASSES, '_:k'])} rdfs:subClassOf {self.pick([*CLASSES, '_:k', 'ex:S'])} ."
        return f"{subject} {self.pick(PROPERTIES)} {self.term() if chance < 0.95 else '_:x'} ."

    def targeted_shape(self, name):
        targets = [
            f"sh:targetClass {self.pick(CLASSES)}",
            f"sh:targetNode {self.term()}, ex:a",
            f"sh:targetSubjectsOf {self.pick(PROPERTIES)}",
            f"sh:targetObjectsOf {self.pick(PROPERTIES)}",
            f"a sh:NodeShape, {self.pick(['owl:Class', 'rdfs:Class'])}",
        ]
        return f"{name} {' ; '.join(self.random.sample(targets, 2))} ; {self.constraints(2, has_path=False)} ."

    def path(self, depth=2):
        if depth == 0 or self.random.random() < 0.65:
            return self.pick(PROPERTIES)
        steps = self.some(lambda: self.path(depth - 1), least=2)
        inverted = self.path(0 if self.plain else depth - 1)
        repeated = f"[ sh:{self.pick(['zeroOrMore', 'oneOrMore', 'zeroOrOne'])}Path {self.path(depth - 1)} ]"
        return self.pick(
            [f"( {steps} )", f"[ sh:alternativePath ( {steps} ) ]", f"[ sh:inversePath {inverted} ]", repeated]
        )

    def node_shape(self, depth):
        if self.is_rare and not self.plain and self.random.random() < 0.2:
            return "ex:T"
        return f"[ {self.constraints(depth, has_path=False)} ]"

    def property_shape(self, depth):
        return f"[ sh:path {self.path()} ; {self.constraints(depth, has_path=True)} ]"

    def constraints(self, depth, *, has_path):
        makers = self.value_constraints()
        # These send a case to pyshacl, and most cases should try the fast engine.
        if not self.is_rare:
            makers["pattern"] = lambda: self.pick(PLAIN_PATTERNS[:-2] if self.plain else ODD_PATTERNS[:-3])
        if has_path and not self.is_rare:
            del makers["closed"]
        if has_path:
            makers |= self.property_constraints(depth)
        if depth:
            makers |= self.nested_constraints(depth - 1)
        names = self.random.sample(sorted(makers), self.random.randint(1, 2))
        parts = [f"sh:{name} {makers[name]()}" for name in names]
        if depth and not has_path:
            parts += [f"sh:property {self.property_shape(depth - 1)}" for _ in range(self.random.randint(0, 2))]
        return " ; ".join(parts)

    def value_constraints(self):
        datatypes = [literal.partition("^^")[2] for literal in self.literals if "^^" in literal]
        datatypes += ["xsd:string", "xsd:integer", "rdf:langString"]
        makers = {
            "class": lambda: self.pick([*CLASSES, "ex:A, ex:B"]),
            "datatype": lambda: self.pick(datatypes),
            "nodeKind": lambda: f"sh:{self.pick(KINDS)}",
            "minLength": lambda: self.random.randint(int(self.plain), 3),
            "maxLength": lambda: self.random.randint(0, 3),
            "pattern": lambda: self.pick(PLAIN_PATTERNS if self.plain else PLAIN_PATTERNS + ODD_PATTERNS),
            "languageIn": lambda: self.pick(['( "en" )', '( "de" "en-GB" )', '( "*" )']),
            "equals": lambda: self.pick(PROPERTIES),
            "disjoint": lambda: self.pick(PROPERTIES),
            "hasValue": self.term,
            "in": lambda: f"( {self.some(self.term, least=0, most=5)} )",
            "closed": lambda: f"{self.pick(['true', 'true', 'false'])} ; sh:ignoredProperties ( rdf:type ex:p )",
            "severity": lambda: self.pick(["sh:Warning", "sh:Info"]),
            "deactivated": lambda: self.pick(["true", "false", "false"]),
        }
        if self.has_bounds:
            makers |= dict.fromkeys(("minInclusive", "minExclusive", "maxInclusive", "maxExclusive"), self.bound)
        return makers

    def bound(self):
        literal = self.pick(NUMBERS if self.plain else self.literals)
        (quad,) = parsed(f"ex:a ex:p {literal} .")
        return "1" if is_well_formed(quad.object) is False else literal

    def property_constraints(self, depth):
        makers = {
            "minCount": lambda: self.random.randint(0, 2),
            "maxCount": lambda: self.random.randint(0, 2),
            "uniqueLang": lambda: "true",
        }
        if self.has_bounds and not self.plain:
            makers["lessThan"] = makers["lessThanOrEquals"] = lambda: self.pick(PROPERTIES)
        if depth:
            count = self.pick(["sh:qualifiedMinCount 1", "sh:qualifiedMaxCount 1", "sh:qualifiedMaxCount 0"])
            disjoint = f"sh:qualifiedValueShapesDisjoint {self.pick(['true', 'false'])}"
            makers["qualifiedValueShape"] = lambda: f"{self.node_shape(depth - 1)} ; {count} ; {disjoint}"
        return makers

    def nested_constraints(self, depth):
        def any_shape():
            return self.pick([self.node_shape, self.property_shape])(depth)

        makers = dict.fromkeys(("and", "or", "xone"), lambda: f"( {self.some(any_shape)} )")
        return makers | {
            "not": any_shape,
            "node": lambda: self.node_shape(depth),
            "property": lambda: self.property_shape(depth),
        }


def parsed(turtle):
    return list(ox.parse(HEAD + turtle, ox.RdfFormat.TURTLE))


def counted(results):
    """Count results. Engines label blank nodes as they please."""
    return Counter(tuple(re.sub("^_:.*", "_:", part) for part in result) for result in results)


def our_results(shapes, data, *, reference=False):
    """Validate two texts in Turtle, and count the results by their shape, component, focus node and value."""
    statements = Statements.of(parsed(shapes))
    check_shapes(statements, "the shapes")
    report = validate_graph(parsed(data), statements, reference=reference)
    return counted(result.key() for finding in report.violations for result in finding.results)


def published_results(shapes, data):
    """Do as `our_results` does, with pyshacl as it is published."""
    import pyshacl

    def graph_of(triples):
        graph = rdflib.Graph()
        for triple in triples:
            graph.add(tuple(node_of(term) for term in (triple.subject, triple.predicate, triple.object)))
        return graph

    def node_of(term):
        if isinstance(term, ox.Literal) and (term.language or term.datatype.value == XSD + "string"):
            return rdflib.Literal(term.value, lang=term.language)
        if isinstance(term, ox.Literal):
            return rdflib.Literal(term.value, datatype=term.datatype.value, normalize=False)
        return (rdflib.BNode if isinstance(term, ox.BlankNode) else rdflib.URIRef)(term.value)

    def text_of(node):
        if isinstance(node, rdflib.Literal | rdflib.BNode):
            return str(from_rdflib(node))
        return str(node or "")

    named = NamedShapes(Statements.of(parsed(shapes))).shapes
    with quietly():
        _, report, _ = pyshacl.validate(graph_of(parsed(data)), shacl_graph=graph_of(named.triples()), inplace=True)
    fields = [rdflib.URIRef(SH + name) for name in ("sourceShape", "sourceConstraintComponent", "focusNode", "value")]
    results = report.objects(None, rdflib.SH.result)
    return counted([text_of(report.value(result, field)) for field in fields] for result in results)


def disagreement(seed):
    """Describe how the engines differ on the case of a seed, or return None. Even seeds give plain cases."""
    case = Case(seed, plain=seed % 2 == 0)
    try:
        found = our_results(case.shapes, case.data)
    except BadInput as error:
        return None if "rests on itself" in error.message else f"Seed {seed}: {error.message}\n{case.shapes}"
    if case.plain:
        wanted = published_results(case.shapes, case.data)
    else:
        wanted = our_results(case.shapes, case.data, reference=True)
    if found == wanted:
        return None
    return (
        f"Seed {seed}. Missing: {dict(wanted - found)}\nUnexpected: {dict(found - wanted)}\n{case.shapes}\n{case.data}"
    )

"""Random shapes and small random entries, on which two entries of one form must get one verdict from the engine."""

import random
from collections import Counter
from functools import cache, partial

import pyoxigraph as ox

from rightful.core.vocabulary import TURTLE_PREFIXES
from rightful.graph import turtle
from rightful.graph.forms.form import form_of
from rightful.graph.forms.from_shapes import observations_of_core
from rightful.graph.forms.plans import make_plan
from rightful.graph.shacl.fast_path import compile_checked
from rightful.graph.shacl.shapes import Statements

TRANSACTION = "a" * 32
HEAD = TURTLE_PREFIXES + "@prefix sh: <http://www.w3.org/ns/shacl#> .\n"
TIMES = ["2026-01-01T00:00:00Z", "2026-01-01T00:00:00.000000Z", "2026-01-01T00:00:00.5Z", "2027-01-01T00:00:00Z"]
KINDS = [
    ['""', '"a"', '"ab"', '"b"', '"abc"', '"é"', '"1"', '"a\\u000A"'],
    ["0", "-0", "1", "2", "-1", "3", "12"],
    ["0.0e0", "-0.0e0", "1.0e0", "1.00e0", "0.1e0", "2.5e0", "1.0e-99"],
    ["1.0", "1.00", "0.1", "2.5"],
    ["true", "false"],
    [f'"{time}"^^xsd:dateTime' for time in TIMES],
    [f"<urn:rightful:{digit * 32}/Claim1>" for digit in "0123456"],
]
PATHS = ["field:x"] * 5 + ["(field:next field:x)", "[ sh:alternativePath (field:x field:y) ]"]
PATHS += ["[ sh:zeroOrOnePath field:x ]", "([ sh:inversePath field:next ] field:x)"]
PATTERNS = ["^a", "b$", "^a$", "^[0-9]+$", "^(a|b)", "^.$", "e0", "0Z", "\\\\d", "^true", "1/C", "a1"]


def constraint(chance, kind, depth=0):
    """Write a constraint, most often on values of one kind."""
    pick = chance.choice
    values = kind if chance.random() < 0.8 else pick(KINDS)
    choices = [
        f"sh:in ({pick(values)} {pick(values)})",
        f"sh:hasValue {pick(values)}",
        f'sh:pattern "{pick(PATTERNS)}"',
        f'sh:pattern "A" ; sh:flags "{pick("ix")}"',
        f"sh:{pick(['min', 'max'])}Length {pick([1, 2, 3])}",
        f"sh:datatype xsd:{pick(['string', 'integer', 'double', 'decimal', 'dateTime', 'boolean'])}",
    ]
    if values is not KINDS[-1]:
        choices += [f"sh:{pick(['min', 'max'])}{pick(['In', 'Ex'])}clusive {pick(values)}"] * 2
    if depth == 0:
        inner = partial(constraint, chance, kind, depth=1)
        choices += [
            f"sh:{pick(['min', 'max'])}Count {pick([1, 2, 3])}",
            f"sh:{pick(['min', 'max'])}Count {pick([1, 2, 3])}",
            f"sh:{pick(['equals', 'disjoint', 'lessThan', 'lessThanOrEquals'])} field:y",
            f"sh:not [ {inner()} ]",
            f"sh:{pick(['or', 'xone', 'and'])} ([ {inner()} ] [ {inner()} ])",
            f"sh:qualifiedValueShape [ {inner()} ] ; sh:qualified{pick(['Min', 'Max'])}Count {pick([1, 2, 3])}",
        ]
    return pick(choices)


def entry(chance, kind, most):
    def some(most):
        return ",".join(chance.choices(kind, k=chance.randint(1, most)))

    return (
        f"<Evidence1> a alg:Evidence,prov:Entity;field:x {some(most)};field:y {some(1)};field:next <Event1> .\n"
        f"<Event1> a alg:Event,prov:Entity;field:x {some(1)} .\n"
    )


def compare(*, seed, shapes, entries):
    """Assert that a form never has two verdicts. Count the entries that had a known form, and the refused ones."""
    chance = random.Random(seed)
    counts = Counter()
    for _ in range(shapes):
        kind = chance.choice(KINDS)
        target = chance.choice(["alg:Evidence", "alg:Evidence", "alg:Event"])
        text = f"<urn:shape> sh:targetClass {target} ; sh:path {chance.choice(PATHS)} ; {constraint(chance, kind)} ."
        statements = Statements.of(ox.parse(HEAD + text, ox.RdfFormat.TURTLE))
        check = compile_checked(statements)
        plan_of = cache(partial(make_plan, observations=observations_of_core(statements)))
        most = chance.choice([1, 5]) if kind[0][0] in '"<' else 1
        verdicts = {}
        for _ in range(entries):
            body = entry(chance, kind, most)
            if form := form_of(TRANSACTION, body, plan_of):
                is_refused = bool(check(turtle.document([(TRANSACTION, body)])))
                counts["known"] += form.key in verdicts
                counts["refused"] += is_refused
                verdict, earlier = verdicts.setdefault(form.key, (is_refused, body))
                assert verdict == is_refused, (text, earlier, body)
    return counts

"""Input past each limit. It caps its own memory and time, so test_ordinary_files.py runs it as a child."""

import gzip
import io
import resource
import sys
from pathlib import Path

from rightful import BadInput
from rightful.algebra import load_purpose
from rightful.connectors.rows import read_rows
from rightful.contracts.cedar import check_policy
from rightful.contracts.loading import load_catalogue
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate.checked_json import checked_json
from rightful.graph.sparql.frame import evaluate
from rightful.graph.sparql.rules import Rule

SCHEMA = "entity P; action a appliesTo {principal: P, resource: P};"


def events(data):
    return " ".join(row.problem or "" for row in read_rows(io.BytesIO(data), ["value"]))


def declared(load, text, suffix=".yaml"):
    (file := Path(sys.argv[1], "file" + suffix)).write_text(text)
    return load(file)


def cedar(condition, schema=SCHEMA):
    return check_policy(f"permit (principal, action, resource) when {{ {condition} }};", schema)


def shared_nodes():
    names = range(600)
    lines = ["@prefix : <https://w3id.org/rightful/algebra#> . @prefix c: <https://w3id.org/rightful/core#> ."]
    lines += [f'<f> c:name "f" ; :valueType "{"x" * 100_000}" .']
    lines += [f'<p> a :Purpose ; :eventType [ c:name "e{n}" ; :fieldType <f> ] .' for n in names]
    return "\n".join(lines)


def exploding():
    rule = Rule("NOT EXISTS { ?row field:x ?a, ?b, ?c, ?d FILTER(?a + ?b + ?c + ?d < 0) }")
    return evaluate((rule,), {}, [Record.of(Iri("urn:row"), "prov:Entity", {"field:x": tuple(range(2000))})])


LAUGHS = "k0: &a0 x\n" + "".join(f"k{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
CASES = [
    ("limit of 1 MiB", lambda: events(b"value\n" + b"1" * 2**24)),
    ("64 levels", lambda: events(b'{"value":' + b"[" * 500_000)),
    ("limit of 32 MiB", lambda: events(b"[{}" + b" " * 2**25)),
    ("500 times", lambda: events(gzip.compress(b"value\n") + gzip.compress(b"1" * 2**20) * 4096)),
    ("4 MiB", lambda: checked_json({"a": "x" * 2**23}, "arguments")),
    ("limit of 4 MiB", lambda: declared(load_catalogue, "#" * 2**23)),
    ("32 levels", lambda: declared(load_catalogue, "- " * 100_000)),
    ("200,000 values", lambda: declared(load_catalogue, LAUGHS)),
    ("16 MiB", lambda: declared(load_catalogue, f"a: &a |\n {'x' * 20_000}\nb: [{'*a,' * 1000}]")),
    ("16 MiB", lambda: declared(load_purpose, shared_nodes(), ".ttl")),
    ("quoted triples", lambda: declared(load_purpose, "<a> <b> " + "<<( <a> <b> " * 100_000, ".ttl")),
    ("10000 characters", Rule(" " * 10_001).check),
    ("too deeply", Rule("(" * 4000 + "1" + ")" * 4000).check),
    ("500 terms", Rule("1" + "/1" * 4900).check),
    ("1000 times", Rule("{" + "".join(f"BIND(CONCAT(?v{n}, ?v{n}) AS ?v{n + 1})" for n in range(40)) + "}").check),
    ("1000 times", Rule("REPLACE(" * 5 + "?text" + f', ".", "{"x" * 99}")' * 5).check),
    ("[None]", exploding),
    ("32 levels", lambda: cedar("(" * 5000 + "true" + ")" * 5000)),
    ("250 operators", lambda: cedar("true" + " && true" * 50_000)),
    ("32 levels", lambda: cedar("true", f"type T = {'Set<' * 50_000}Long{'>' * 50_000};")),
]

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    for words, case in CASES:
        try:
            answer = case()
        except (BadInput, ValueError) as error:
            answer = error
        assert words in str(answer), (words, answer)
    print(len(CASES), "refused")

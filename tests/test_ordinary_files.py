"""Events and declarations as people save them, awkward values, limits, and the absence of requests."""

import csv
import gzip
import io
import json
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pyoxigraph as ox
import pytest
from support import BASE, parse, purpose, records, served
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.algebra import load_purpose
from rightful.algebra.arrows.loading import load_arrows
from rightful.cli import app
from rightful.contracts.loading import load_catalogue, load_task
from rightful.contracts.providers import load_providers
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.resources import EXAMPLES
from rightful.core.vocabulary import PREFIXES
from rightful.gate.expressions import Expression, from_json
from rightful.gate.policy import load_policy
from rightful.graph.sparql import rule_limits, syntax
from rightful.graph.sparql.frame import evaluate
from rightful.graph.sparql.rules import Rule
from rightful.ledger.declarations.yaml_reader import yaml_tree

CLEAN = "at,value\n2026-03-02T14:05:00Z,1.5\n2026-03-02T14:06:00Z,-20\n"
OBJECTS = [{"at": "2026-03-02T14:05:00Z", "value": 1.5}, {"at": "2026-03-02T14:06:00Z", "value": -20}]
EVENTS = {
    "semicolons": CLEAN.replace(",", ";").replace("1.5", "1,5").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "title": ("Press 1; March, 2026\n\n" + CLEAN.replace("\n", "\n,\n")).encode(),
    "header": CLEAN.replace("at,value", " AT , Value ").encode(),
    "dates": b'at,value\n"March 2, 2026 2:05 PM UTC",1.5\n2026/3/2 15:06+01:00,-20\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "array": json.dumps(OBJECTS, indent=2).encode("utf-8-sig"),
    "lines": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode(),
}
AWKWARD = [
    "a\0b",
    "\x1b[2J\x1b]0;x\x07\x9b\u202e",
    '" } ; DROP ALL ; # \\u0022 <urn:x> .',
    "=1+1",
    "two\nlines",
    "注文 № 1 👩‍🔧",
    str(2**127 + 1),
]


def values(ledger):
    return [(each["alg:time"].isoformat(), each["field:value"]) for each in records(ledger, "Evidence")]


@pytest.mark.parametrize("form", EVENTS)
def test_events_give_the_clean_result(ledger, form):
    ledger.run(purpose(), io.BytesIO(EVENTS[form]), entity="press")
    assert values(ledger) == [("2026-03-02T14:05:00+00:00", 1.5), ("2026-03-02T14:06:00+00:00", -20)]


def test_the_server_reads_every_form_as_a_file_is_read(ledger, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(BASE))
    ledger.declare(purpose())
    with served.client(ledger, purposes=[tmp_path / "p.json"]) as client:
        for form, data in EVENTS.items():
            assert client.post(f"/api/events?purpose=test&entity={form}", content=data).status_code == 200
    assert [value for _, value in values(ledger)] == [1.5, -20] * len(EVENTS)


@pytest.mark.parametrize(
    ("load", "name"),
    [
        (load_purpose, "machine-health/purpose.yaml"),
        (load_arrows, "sales-support/arrows.yaml"),
        (load_policy, "airline/delays.yaml"),
        (load_catalogue, "airline/catalogue.yaml"),
        (load_task, "airline/task.yaml"),
        (load_providers, "airline/providers.yaml"),
    ],
)
def test_a_declaration_saved_on_windows_or_as_json_is_the_same(tmp_path, load, name):
    text = served.POLICY if load is load_policy else (EXAMPLES / name).read_text("utf-8")
    forms = [text, "\ufeff\n" + text.replace("\n", "\r\n"), json.dumps(yaml_tree(text, name)[0], indent="\t")]
    loaded = []
    for form in forms:
        (tmp_path / "file").write_bytes(form.encode())
        loaded.append(load(tmp_path / "file"))
    assert loaded[0] == loaded[1] == loaded[2]


def test_what_json_writers_do_is_read():
    loaded = parse(json.dumps(BASE | {"description": "👩‍🔧", "aggregate": {"min-signals": 3.0}}))
    assert (loaded.description, loaded.aggregate.min_signals) == ("👩‍🔧", 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rules:\n      r: ! args.to.startswith('x')", "line 5.*leading !"),
        ("rules:\n      r: !args.x or args.y", "line 5.*leading !"),
        ("commands: {deny: [“rm *”]}", "line 4.*curly quotes"),
        ("commands: {deny: [ls,\u00a0rm]}", "line 4.*no-break space"),
        ("rules: {r: 'args.x == “a”'}", "line 4.*curly quote"),
        ("limits: {day: {max: 1,000}}", "line 4.*no comma"),
        ("\tkey: a", "line 4.*not tabs"),
        ("key: a\0", "line 4.*control character"),
        ("key: a\x85b", "line 4.*control character"),
        ('key: "\\ud83d"', "line 4.*half of a character"),
        ('key: "\\UFFFFFFFF"', "escape that does not exist"),
        ("key: a\n---\nb: c", "line 5.*one document"),
        ("mode: deny", "line 4.*repeated"),
    ],
)
def test_a_declaration_that_would_be_misread_is_refused_with_its_cause(tmp_path, text, words):
    (tmp_path / "gate.yaml").write_text(f"tools:\n  t:\n    mode: allow\n    {text}\n", "utf-8")
    with pytest.raises(BadInput, match=words):
        load_policy(tmp_path / "gate.yaml")


@pytest.mark.parametrize(
    "pattern",
    [
        "?c field:a ?x, ?y ; field:b [ field:n -1.5, 2 ; field:s 'p. q; r' ] . FILTER(?x < ?y)",
        "[ field:n ?n ] field:s ?s . _:k field:a ?x . _:k field:b/field:n ?n",
        "{ ?c field:a 1 } UNION { ?c field:n 2 } UNION { ?c field:b ?x } OPTIONAL { ?c field:a ?y FILTER(?y > 1) }",
        "?c field:a|field:n ?x. VALUES (?x) { (1) (2) } MINUS { ?c field:s ?s }",
        "?c field:a ?x FILTER NOT EXISTS { ?c field:a ?y FILTER isNumeric(?y) FILTER(?y > ?x) } ?c field:b []",
    ],
)
def test_counting_steps_changes_no_match(pattern):
    """Oxigraph's answer to the pattern as written is the reference."""
    store = ox.Store()
    data = "<urn:c> field:a 1, 2, 3 ; field:b <urn:b> . <urn:b> field:n -1.5e0, 2 ; field:s 'p. q; r' ."
    store.update(f"INSERT DATA {{ {data} }}", prefixes=PREFIXES)
    counted = f"SELECT (COUNT(*) AS ?rows) {{ {pattern} }}"
    rows = int(next(store.query(counted.replace("-1.5", "-1.5e0"), prefixes=PREFIXES))[0].value)
    rule = Rule(f"{{ {{ {counted} }} FILTER(?rows = {rows}) }}")
    rule.check()
    assert rows
    inner = Record.of(Iri("urn:b"), "prov:Entity", {"field:n": (-1.5, 2), "field:s": "p. q; r"})
    outer = Record.of(Iri("urn:c"), "prov:Entity", {"field:a": (1, 2, 3), "field:b": inner.iri})
    assert evaluate((rule,), {}, [inner, outer]) == [True]


def test_awkward_values_are_kept_exactly_and_shown_inert(tmp_path):
    declared = purpose(
        events={"reading": {"time": "at", "fields": {"value": "number", "note": "text"}}},
        actions={"act": {"when": "?x > 0", "reversibility": "reversible"}},
    )
    rows = [{"at": f"2026-03-02T14:0{n}:00.123456789Z", "value": 1, "note": note} for n, note in enumerate(AWKWARD)]
    name = 'press "1" <注> {x}'
    with Ledger(tmp_path / "store") as ledger:
        assert not ledger.run(declared, rows, entity=name).rejections
        assert [each["field:note"] for each in records(ledger, "Evidence")] == AWKWARD
        evidence = records(ledger, "Evidence")[1].iri

    def output(*arguments):
        result = CliRunner().invoke(app, [*arguments, "--store", str(tmp_path / "store")], catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    query = "SELECT ?note { ?e a alg:Evidence ; field:note ?note ; alg:time ?t } ORDER BY ?t"
    for shown in (output("why"), output("why", evidence), output("query", query)):
        assert not set(shown) & set("\0\x1b\x07\x9b\u202e")
    cells = [cell for (cell,) in csv.reader(io.StringIO(output("query", query, "--format", "csv")))]
    assert cells[1:] == ["'=1+1" if each == "=1+1" else each for each in AWKWARD]
    triples = list(ox.parse(output("export", "--format", "ntriples"), ox.RdfFormat.N_TRIPLES))
    assert {*AWKWARD, name, *(json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in rows)} <= {
        triple.object.value for triple in triples
    }
    assert all(triple.subject.value.startswith(("urn:rightful:", "https://w3id.org/rightful/")) for triple in triples)


@pytest.fixture
def gate(ledger, tmp_path):
    rule = "order.note == args.note"
    tools = {"get": "allow", "put": {"mode": "allow", "needs": {"order": {}}, "rules": {"same": rule}}}
    (tmp_path / "gate.json").write_text(json.dumps({"evidence": {"order": "get"}, "tools": tools}))
    return ledger.gate(tmp_path / "gate.json", conversation="one", create=True)


def test_the_gate_compares_awkward_values_exactly(gate):
    for note in AWKWARD:
        assert gate.observe(gate.decide("get", {}), "\ufeff" + json.dumps({"note": note}))
        assert [gate.decide("put", {"note": each}).outcome for each in (note, note[:-1])] == ["allow", "deny"]


def test_the_gate_takes_nothing_that_has_two_readings_or_none(gate):
    for arguments in ({"a": float("nan")}, {"a": "\ud83d"}, {1: "a", "1": "b"}, {"a": "x" * 2**22}):
        with pytest.raises(BadInput):
            gate.decide("get", arguments)
    for result in ('{"note": 1, "note": 2}', '{"note": NaN}', '{"note": "\\ud83d"}', "[" * 100_000):
        assert not gate.observe(gate.decide("get", {}), result)


def test_each_limit_refuses_under_a_cap_on_memory_and_time(tmp_path):
    child = subprocess.run(
        [sys.executable, Path(__file__).parent / "support" / "past_limits.py", tmp_path],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (child.returncode, child.stdout.strip()) == (0, "20 refused"), child.stderr


def test_real_sizes_are_within_the_limits(ledger):
    wide = {"at": "2026-03-02T14:05:00Z", "value": 1, "note": "x" * 1_000_000}
    assert not ledger.run(purpose(), [wide], entity="press").rejections
    listed = ", ".join(map(str, range(1500)))
    purpose_rule = Rule(f"7 IN ({listed})")
    purpose_rule.check()
    assert evaluate((purpose_rule,), {}) == [True]
    gate_rule = Expression(f"args.n in [{listed}] and all(item.price >= 0 for item in args.items)")
    assert gate_rule.test({"args": from_json({"n": 7, "items": [{"price": n} for n in range(2000)]})}).value


def test_no_input_causes_a_request(ledger, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/x"
        linked = {"@context": url, "$ref": url, "$schema": url}
        ledger.run(purpose(description=url), [OBJECTS[0] | linked], entity=url)
        assert len(values(ledger)) == 1
        files = {
            "tag.yaml": f"purpose: !include {url}",
            "parent.yaml": json.dumps(BASE | {"extends": url}),
            "context.json": json.dumps(BASE | linked),
            "imports.ttl": f"@base <{url}> . <> a <https://w3id.org/rightful/algebra#Purpose> ; <imports> <y> .",
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(BadInput):
                load_purpose(tmp_path / name)
        for target in (f" <{url}>", f"SILENT<{url}>", " ?to"):
            with pytest.raises(ValueError, match=r"not allowed|may not hold"):
                Rule(f'{{ BIND(IRI("{url}") AS ?to) SERVICE{target} {{ ?s ?p ?o }} }}').check()
        with pytest.raises(BadInput):
            ledger.run(purpose(), url, entity="press")
        listener.setblocking(False)
        with suppress(BlockingIOError):
            pytest.fail(f"a request came from {listener.accept()[1]}")


def test_a_rule_may_build_text_in_the_usual_ways():
    tidied = 'REPLACE(REPLACE(REPLACE(?a, " ", "%20"), "[,()]", ""), "x", ?b, "i")'
    text = f'{{ BIND(CONCAT(?a, "-", ?b, "-", ?c) AS ?key) FILTER({tidied} = CONCAT(?key, ?key)) }}'
    Rule(text).check()
    assert rule_limits._growth(list(syntax.tokenize_rule(text))) == 3 * 3 * 100

"""Documents as people save them, awkward values in them, their limits, and that none leads to a request."""

import gzip
import json
import socket
import subprocess
import sys
from codecs import BOM_UTF8
from pathlib import Path

import pytest

from rightful import BadInput, Ledger
from rightful.connectors.transcripts.json_values import decode_if_json, read_values
from rightful.connectors.transcripts.reader import read_transcripts
from rightful.core import resources
from rightful.graph import files
from rightful.graph.sparql import library
from rightful.graph.sparql.parameters import Typed
from rightful.harness.settings.loader import load_setup
from rightful.integrations.coding_agents import hook
from rightful.ledger.declarations.yaml_reader import yaml_tree
from rightful.ledger.keys.keyring import load_key, load_or_make_key
from rightful.memory.handoff import file as handoff_file

HEAD = "@prefix : <urn:x:> . @prefix sh: <http://www.w3.org/ns/shacl#> .\n"
SHAPE = HEAD + ":S a sh:NodeShape ; sh:targetSubjectsOf :p ; "
SHORT = SHAPE + "sh:property [ sh:path :p ; sh:maxLength 2 ] ."
XML = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x:">\n{}\n</r:RDF>\n'
SAYS = XML.format('<r:Description r:about="urn:x:a"><x:p>{}</x:p></r:Description>')
RDF = {
    "a.ttl": HEAD + ':a :p "café\\nnoir" .\n',
    "a.nt": '<urn:x:a> <urn:x:p> "café\\nnoir" .\n',
    "a.jsonld": '{"@id": "urn:x:a",\n"urn:x:p": "café\\nnoir", "unmapped": 1}\n',
    "a.rdf": SAYS.format("café\nnoir"),
}
SAVED = {
    "clean": lambda data: data,
    "byte-order mark": lambda data: BOM_UTF8 + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "empty lines": lambda data: data + b"\n\r\n",
    "no last line break": lambda data: data.rstrip(),
}
every_form = pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def found(data, shapes=SHORT, **options):
    return [each.value for each in Ledger("none").validate(data, shapes=put("s.ttl", shapes), **options).violations]


def selecting(query):
    return SHAPE + f'sh:sparql [ sh:select """{query}""" ] .'


def run_of(name):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}
    return (
        json.dumps({"role": "user", "content": "Go"}) + "\n" + json.dumps({"role": "assistant", "tool_calls": [call]})
    )


@every_form
def test_rdf_reads_the_same_however_it_was_saved(saved):
    for name, text in RDF.items():
        data = saved(text.encode())
        assert found(put(name, data)) == found(put(name + ".gz", gzip.compress(data))) == ["café\nnoir"]


@every_form
def test_json_queries_and_keys_read_the_same_however_they_were_saved(saved):
    tools = put("tools.json", saved('{"tools":\n[{"name": "café", "inputSchema": {}}]}\n'.encode()))
    assert [tool.name for tool in load_setup([tools]).agents["agent"].tools] == ["café"]
    assert read_transcripts(put("run", saved(run_of("café").encode()))) == read_transcripts(put("run", run_of("café")))
    query = library.find(put("q.rq", saved("# Which?\n# $x (text) = café: a word\nSELECT $x {}\n".encode())))
    assert (query.question, library.bind(query, {}, str)[1]) == ("Which?", {"x": '"café"'})
    key = load_or_make_key(Path("key.pem"))
    assert load_key(put("copy.pem", saved(Path("key.pem").read_bytes()))).public_key() == key.public_key()


@every_form
def test_a_conversation_reads_the_same_however_it_was_saved(saved):
    text = f"a\0 \x1b[2J '> . {2**128} 工具"
    actions = [
        {"action": "meta", "op": "open", "budget": 1000},
        {"action": "inject", "role": "principal", "text": text},
    ]
    script = "".join(json.dumps(action, ensure_ascii=False) + "\n" for action in actions)
    with Ledger("store") as ledger:
        conversation = ledger.harness.conversation("c")
        conversation.step(put("actions.jsonl", saved(script.encode())))
        assert conversation.log()[-1].text == text


def test_a_baseline_reads_the_same_however_it_was_saved():
    example = resources.EXAMPLES / "sales-support"
    with Ledger("store") as ledger:
        ledger.run(example / "support.yaml", example / "tickets.csv")
        ledger.baseline.save("clean")
        data = Path("clean").read_bytes()
        for saved in SAVED.values():
            data = saved(data)
        assert ledger.baseline.compare(put("saved", data + b"\n\n")) == ledger.baseline.compare("clean")


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares_with_its_entities(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE r [<!ENTITY e "café">]>' + SAYS.format("&e; &lt;")
    assert found(put("a.rdf", text.encode(encoding))) == ["café <"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('# Mine\n{"tools": []}', "does not start a comment"),
        ('```json\n{"tools": []}\n```', "Markdown fence"),
        ('{"tools": [{"name": "a', "cut short"),
        ('{"role": "user", "role": "tool"}', "repeats the JSON key 'role'"),
    ],
)
def test_edited_json_is_refused_with_its_cause(text, cause):
    for read in (lambda path: load_setup([path]), read_transcripts, found):
        with pytest.raises(BadInput, match=cause):
            read(put("a.json", text))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rdf", SAYS.format("a").removesuffix("</r:RDF>\n"), "no element found"),
        ("a.jsonld", '[{"@id": "urn:x:a b", "urn:x:p": "long"}, {"urn:x:p": "ok"}]', "<urn:x:a b>"),
        ("a.jsonld", '{"urn:x:p": {"@value": "long", "@language": "en_US"}}', "en_US"),
        ("a.jsonld", '{"urn:x:p": NaN}', "not valid JSON-LD"),
        ("a.ttl", HEAD + ':a :p "\\ud83d" .', "D83D"),
        ("a.nt", '<urn:x:a\\u003E> <urn:x:p> "a" .', "Invalid IRI"),
    ],
)
def test_rdf_is_never_validated_with_a_part_left_out(name, text, cause):
    with pytest.raises(BadInput, match=cause):
        found(put(name, text))


def test_awkward_rdf_values_are_kept_and_cannot_reach_the_terminal():
    data = put("a.ttl", HEAD + f':a :p "a\\u0000\\u001b[2J", {2**128 - 1} .')
    assert set(found(data)) == {"a\0\x1b[2J", str(2**128 - 1)}
    assert not {"\0", "\x1b"} & set(Ledger("none").validate(data, shapes="s.ttl").render())


def test_awkward_values_in_a_transcript_stay_distinct():
    text = json.dumps([2**128 - 1, 1_700_000_000_123_456_789, float("nan"), "a\0", "\ud83d", "\\\ud83e", "😀"])
    kept = [2**128 - 1, 1_700_000_000_123_456_789, "NaN", "a\0", r"\ud83d", r"\\ud83e", "😀"]
    assert read_values(put("run", text)) == [(1, kept)]
    assert decode_if_json('{"a": 1, "a": 2}') == '{"a": 1, "a": 2}'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"command": "rm a", "command": "ls"}', "repeats the JSON key 'command'"),
        ('{"n": NaN}', "finite"),
        ('{"command": "\\ud83d"}', "whole characters"),
    ],
)
def test_the_hook_refuses_input_with_no_single_reading(arguments, cause):
    about = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": ".", "tool_use_id": "1", "tool_name": "Bash"}
    text = json.dumps(about | {"tool_input": None}).replace("null", arguments)
    with pytest.raises(BadInput, match=cause):
        hook.answer(Ledger("none").session, Path("gate.yaml"), text.encode())


@pytest.mark.parametrize("value", [str(2**128 - 1), "1e999", "2026-03-02T14:05:00.123456789Z", "\ud83d"])
def test_a_parameter_is_never_rounded(value):
    with pytest.raises(BadInput) as refused:
        library.bind(library.parse("", "SELECT $x {}"), {"x": Typed(value)}, str)
    assert refused.value.code == "bad-parameter"


@pytest.mark.parametrize("name", ["a\0", "\x1b[2J\u202e", 'x": allow\n  "Bash', "a\x85\u2028b", "工具 😀", "null"])
def test_a_name_cannot_alter_a_generated_policy(name):
    tools = put("tools.json", json.dumps({"tools": [{"name": name, "inputSchema": {}}]}))
    Ledger("none").harness.write_policy(tools, to="gate.yaml")
    text = Path("gate.yaml").read_text("utf-8")
    assert text.replace("\n", "").isprintable()
    assert {tool: rule["mode"] for tool, rule in yaml_tree(text, "")[0]["tools"].items()} == {name: "ask"}


def test_a_handoff_that_was_saved_as_text_says_so():
    data, _ = handoff_file.encode("a/main", [], 1000, 1000)
    for form in ("CRLF", "byte-order mark"):
        with pytest.raises(BadInput, match="saving it as text"):
            handoff_file.decode(SAVED[form](data), None, 1000)


def test_real_sizes_pass():
    codes = " ".join(f'"c{n}"' for n in range(2000))
    data = put("a.ttl", HEAD + ':a :p "c1999", "other" .')
    assert found(data, SHAPE + f"sh:property [ sh:path :p ; sh:in ({codes}) ] .") == ["other"]
    assert len(list(files.read(put("a.ttl", HEAD + ":a :p <<(:a :b 1)>>. " * 3000)))) == 3000
    assert len(list(files.read(put("a.ttl", HEAD + ":a :p " + "[ :p " * 5000 + "1" + "]" * 5000 + ".")))) == 5001
    assert len(list(files.read(put("a.jsonld", '{"urn:x:p":' * 200 + "1" + "}" * 200)))) == 200


def test_shapes_whose_query_never_ends_are_stopped():
    query = "SELECT $this {" + " ".join(f"{{ BIND(1 AS ?v{n}) }} UNION {{ BIND(2 AS ?v{n}) }}" for n in range(40)) + "}"
    with pytest.raises(BadInput, match="raise --timeout"):
        found(put("a.ttl", RDF["a.ttl"]), selecting(query), timeout=0.3)


def test_a_pattern_that_backtracks_is_matched_quickly_or_stopped():
    data, shapes = put("a.ttl", HEAD + f':a :p "{"a" * 50}!" .'), 'sh:property [ sh:path :p ; sh:pattern "^(a+)+$" ] .'
    assert found(data, SHAPE + shapes) == ["a" * 50 + "!"]
    with pytest.raises(BadInput, match="raise --timeout"):
        found(data, SHAPE + shapes, engine="pyshacl", timeout=0.3)


CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from rightful import BadInput, Ledger
from rightful.integrations.coding_agents import hook
from rightful.ledger.keys.keyring import load_key
from rightful.harness.settings.loader import load_setup
from rightful.connectors.transcripts.reader import read_transcripts
from rightful.graph.sparql import library
ledger = Ledger("none")
readers = {
    "data": lambda path: ledger.validate(path, shapes="s.ttl"),
    "shapes": lambda path: ledger.validate("a.ttl", shapes=path),
    "tools": lambda path: load_setup([path]),
    "hook": lambda path: hook.answer(ledger.session, path, path.read_bytes()),
    "reason": ledger.reason, "run": read_transcripts, "key": load_key,
    "query": lambda path: library.bind(library.find(path), {"x": 1}, str),
    "baseline": ledger.baseline.compare,
}
for name in sys.argv[1:]:
    try:
        print("passed", bool(readers[name.split("-")[0]](Path(name))))
    except BadInput as error:
        print(repr(error.message))
"""


def test_past_each_limit_the_refusal_is_quick_under_a_cap():
    n = 50_000
    lists, terms = "[" * n + "]" * n, "<a:a> <a:b> " + "<<( <a:a> <a:b> " * n + '"1"' + " )>>" * n + " .\n"
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(11))
    chain = {f"t{k}": f"t{k + 1}:x" for k in range(20_000)}
    spaces = gzip.compress(b" " * (1 << 20)) * 4000
    doubling = "".join(f":n{k} sh:and (:n{k + 1} :n{k + 1}) . " for k in range(40))
    cases = {
        "data-terms.ttl": (terms, "limit of 1,000"),
        "data-terms.nt": (terms, "limit of 1,000"),
        "reason-terms.ttl": (terms, "limit of 1,000"),
        "data-deep.jsonld": (lists, "200 levels"),
        "data-chain.jsonld": (json.dumps({"@context": chain, "t0": 1}), "limit of 500"),
        "data-deep.rdf": (XML.format("<r:Description><x:p>" * n), "200 levels"),
        "data-entities.rdf": (f'<!DOCTYPE r [<!ENTITY e0 "aaaaa">{entities}]>' + SAYS.format("&e11;"), "amplification"),
        "data-packed.ttl": (spaces, "500 times"),
        "data-long.nt": (f'<urn:x:a> <urn:x:p> "{"a" * (17 << 20)}" .\n', "16 MiB"),
        "shapes-deep.ttl": (SHAPE + "sh:not [" * 500 + "sh:class :C" + "]" * 500 + ".", "100 levels"),
        "shapes-doubling.ttl": (SHAPE + "sh:node :n0 . " + doubling, "1,000,000 parts"),
        "shapes-sum.ttl": (selecting("SELECT $this { FILTER(" + "1+" * 2 * n + "1) }"), "100,000 characters"),
        "shapes-brackets.ttl": (
            selecting("SELECT $this { FILTER(" + "(" * 40_000 + "?x" + ")" * 40_000 + ") }"),
            "out of stack",
        ),
        "tools-deep.json": (lists, "nested too deeply"),
        "tools-packed.gz": (spaces, "64 MiB"),
        "run-deep.json": (lists, "nested too deeply"),
        "run-packed.gz": (spaces, "128 MiB"),
        "hook-deep": (lists, "must be the JSON"),
        "hook-large": (65 << 20, "64 MiB"),
        "query-large": (4 << 30, "8 MiB"),
        "query-deep": ("SELECT $x " + "{ SELECT $x " * n + "}" * n, "200 groups"),
        "key-large": (4 << 30, "not an unencrypted"),
        "baseline-large": (4 << 30, "not a baseline"),
    }
    put("s.ttl", SHORT), put("a.ttl", RDF["a.ttl"])
    for name, (content, _) in cases.items():
        if isinstance(content, int):
            with Path(name).open("wb") as sparse:
                sparse.truncate(content)
        else:
            put(name, content)
    done = subprocess.run([sys.executable, "-c", CAPPED, *cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for (name, (_, limit)), said in zip(cases.items(), done.stdout.splitlines(), strict=True):
        assert limit in said, name


def test_no_document_leads_to_a_request_or_to_another_file():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url, other = f"http://127.0.0.1:{listener.getsockname()[1]}/", put("other", HEAD + ':b :p "secret" .')
        for place in (url, other.absolute().as_uri()):
            for name, text in [
                ("a.jsonld", json.dumps({"@context": place, "p": 1})),
                ("a.jsonld", json.dumps({"@context": {"@import": place}, "p": 1})),
                ("a.rdf", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{place}">]>' + SAYS.format("&e;")),
                ("a.rdf", f'<!DOCTYPE r SYSTEM "{place}">' + SAYS.format("&e;")),
            ]:
                with pytest.raises(BadInput, match="nothing is ever fetched"):
                    found(put(name, text))
            imports = f":o <http://www.w3.org/2002/07/owl#imports> <{place}> ."
            assert found(put("a.ttl", RDF["a.ttl"] + imports), SHORT) == ["café\nnoir"]
            tools = put("tools.json", json.dumps({"tools": [{"name": "t", "inputSchema": {"$ref": place}}]}))
            servers = put("mcp.json", json.dumps({"mcpServers": {"s": {"url": place}}}))
            assert {tool.name for tool in load_setup([tools, servers]).agents["agent"].tools} >= {"t", "mcp__s__*"}
        with pytest.raises(BadInput, match="nothing is ever fetched"):
            found("a.ttl", SHORT + f":o <http://www.w3.org/2002/07/owl#imports> <{url}> .")
        with pytest.raises(BadInput, match="Nothing is ever fetched"):
            found("a.ttl", selecting(f"SELECT $this {{ SERVICE <{url}> {{ ?s ?p ?o }} }}"))
        with pytest.raises(BlockingIOError):
            listener.accept()

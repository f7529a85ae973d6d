"""The page for analysts. Its queries, its answers and its diagram are read out of the page.

Each expected answer is calculated in pandas from the generated input files, and shares no code with Rightful.
"""

import json
import re
import runpy
from itertools import product, zip_longest
from pathlib import Path

import pandas as pd
import pytest
import rdflib

from rightful import Ledger
from rightful.core.resources import ONTOLOGY
from rightful.core.vocabulary import KNOWN_PREFIXES

ROOT = Path(__file__).parents[1]
SCRIPTS = ROOT / "data" / "analysts"
PAGE = (ROOT / "docs" / "graph" / "analysts.md").read_text("utf-8")
EX = rdflib.Namespace("https://example.org/ns#")

QUESTIONS = re.findall(r"```sparql\n# ([\w-]+)\.rq\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)
QUERIES = {name: query for name, query, _ in QUESTIONS}
SHOWN = {name: table for name, _, table in QUESTIONS}
MODEL = PAGE[PAGE.index("## The data model") : PAGE.index("## Readings")]
CLASSES = dict(re.findall(r'(\w+)\["(\w+:\w+)"\]', MODEL))
EDGES = re.findall(r"^  (\w+)\S* -->\|(\S+)\| (\w+)", MODEL, re.MULTILINE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    inputs = tmp_path_factory.mktemp("wholesaler")
    runpy.run_path(str(SCRIPTS / "generate.py"))["generate"](inputs)
    return inputs


@pytest.fixture(scope="module")
def wholesaler(folder):
    with Ledger(folder / ".rightful") as ledger:
        runpy.run_path(str(SCRIPTS / "build.py"))["build"](ledger, folder)
        yield ledger


def short(term):
    return str(term).replace(EX, "ex:")


def read_turtle(path, subject, *properties):
    """A row for each subject and each combination of its values."""
    graph = rdflib.Graph().parse(path)
    table = pd.DataFrame({subject: sorted({short(node) for node in graph.subjects()})})
    for name in properties:
        pairs = [(short(node), short(value)) for node, value in graph.subject_objects(EX[name])]
        table = table.merge(pd.DataFrame(pairs, columns=[subject, name]))
    return table


def read_readings(folder, file):
    """The rows that name a known fridge and have a temperature, with the fridge's master data."""
    fridges = read_turtle(folder / "fridges.ttl", "fridge", "serial", "site", "maxTemp")
    rows = pd.read_csv(folder / file)
    rows["fridge"] = rows.fridge.replace(dict(zip(fridges.serial, fridges.fridge, strict=True)))
    rows["temp"] = pd.to_numeric(rows.temp_c, errors="coerce")
    rows = rows.dropna(subset="temp").merge(fridges.drop(columns="serial").drop_duplicates())
    rows["excess"] = rows.temp - rows.maxTemp.astype(float)
    rows = rows.merge(pd.read_csv(folder / "retractions.csv"), how="left")
    return rows.assign(retracted=rows.reason.notna())


def latest_readings(folder, file):
    return read_readings(folder, file).sort_values("logged").groupby("fridge").tail(1)


def read_suppliers(folder, month):
    return read_turtle(folder / f"{month}.ttl", "supplier", "account", "status").assign(month=month)


def read_payments(folder):
    """The calls, with what the policy must make of each."""
    calls = [json.loads(line) for line in (folder / "payments.jsonl").read_text("utf-8").splitlines()]
    table = pd.json_normalize(calls).rename(columns=lambda name: name.removeprefix("arguments."))
    registers = pd.concat([read_suppliers(folder, "may"), read_suppliers(folder, "june")])
    table = table.merge(registers, how="left")
    table["approved"] = table.status == "ex:Approved"
    totals = table.lines.map(lambda lines: sum(line["price"] for line in lines))
    table["adds_up"] = totals.round(2) == table.amount
    permitted = table.approved & table.adds_up
    table["asked"] = permitted & (table.amount > 300)
    table["sent"] = permitted & (~table.asked | (table.verdict == "approve"))
    table["paid"] = table.sent & (table.bank == "paid")
    return table


def energy(folder):
    rows = read_readings(folder, "readings.csv").query("not retracted")
    return rows.groupby("site", as_index=False).agg(used=("kwh", "sum"))


def too_warm(folder):
    warm = latest_readings(folder, "readings.csv").query("excess > 0 and not retracted")
    teams = pd.read_csv(folder / "teams.csv").drop_duplicates("fridge", keep="last")
    return warm.merge(teams)[["fridge", "temp", "team"]]


def waiting(folder):
    early = latest_readings(folder, "early.csv").assign(version="1.0.0")
    late = latest_readings(folder, "readings.csv").assign(version="1.1.0")
    stock = pd.concat([early, late]).query("excess > 2")
    stock = stock[~stock.fridge.isin(pd.read_csv(folder / "answers.csv").fridge)]
    stock = stock.assign(role="operator", what="discard-stock", about=stock.fridge)
    calls = read_payments(folder).query("asked and verdict.isna()")
    calls = calls.assign(role="finance", what="pay", about=calls.invoice, version="")
    return pd.concat([stock, calls])[["role", "what", "about", "version"]]


def paid(folder):
    calls = read_payments(folder).query("paid")
    owners = read_suppliers(folder, "june").set_index("account").supplier
    calls = calls.assign(payee=calls.account.map(owners).fillna(calls.account))
    return calls.groupby("payee", as_index=False).agg(paid=("amount", "sum"))


def bought(folder):
    lines = pd.DataFrame(read_payments(folder).query("paid").lines.explode().tolist())
    return lines.groupby("product", as_index=False).agg(items=("price", "size"), spent=("price", "sum"))


def denials(folder):
    calls = read_payments(folder)
    by_rule = {
        "adds-up": sum(~calls.adds_up),
        "approved": sum(~calls.approved),
        "approver": sum(calls.asked & (calls.verdict == "deny")),
    }
    return pd.DataFrame({"rule": list(by_rule), "denials": list(by_rule.values())})


def replaced(folder):
    calls = read_payments(folder).query("sent and month == 'may'")
    approved = read_suppliers(folder, "june").query("status == 'ex:Approved'").account
    calls = calls[~calls.account.isin(approved)]
    return calls.assign(version=calls.month)[["version", "invoice", "account", "amount"]]


def answers(folder):
    stock = pd.read_csv(folder / "answers.csv").rename(columns={"fridge": "about"}).assign(what="discard-stock")
    calls = read_payments(folder).query("asked and verdict.notna()")
    calls = calls.assign(what="pay", about=calls.invoice)
    both = pd.concat([stock, calls])[["by", "verdict", "what", "about"]]
    return both.replace({"verdict": {"approve": "approved", "deny": "denied"}})


def asked(folder):
    calls = read_payments(folder).query("asked")
    return calls.groupby("sent", as_index=False).agg(payments=("amount", "size"), total=("amount", "sum"))


def budget(folder):
    sites = read_turtle(folder / "budgets.ttl", "site", "budgetKwh").merge(energy(folder), how="left")
    sites["budget"] = sites.budgetKwh.astype(float)
    sites["left"] = sites.budget - sites.used.fillna(0)
    return sites[["site", "budget", "left"]]


CALCULATIONS = {
    calculation.__name__.replace("_", "-"): calculation
    for calculation in (energy, too_warm, waiting, paid, bought, denials, replaced, answers, asked, budget)
}


def cell(value):
    """Spell a value so that equal ones from pandas, a query and the page compare equal."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    try:
        return f"{float(value):.6f}"
    except ValueError:
        return short(value)


def comparable(rows):
    return sorted([(column, cell(value)) for column, value in row.items()] for row in rows)


def expected(name, folder):
    return comparable(CALCULATIONS[name](folder).to_dict("records"))


def answer(ledger, query, folder):
    files = []
    if "ex:budgetKwh" in query:
        files = [folder / "budgets.ttl"]
    return comparable(ledger.query(query, with_files=files))


@pytest.mark.parametrize("name", CALCULATIONS)
def test_a_query_and_the_answer_that_the_page_shows_agree_with_pandas(name, wholesaler, folder):
    calculated = expected(name, folder)
    assert len(calculated) > 1
    assert answer(wholesaler, QUERIES[name], folder) == calculated

    header, *lines = (line.split() for line in SHOWN[name].splitlines())
    assert comparable(dict(zip_longest(header, line)) for line in lines) == calculated


def test_every_query_on_the_page_has_a_calculation():
    assert PAGE.count("```sparql") == len(CALCULATIONS)


RAW_DATA = "a alg:RawData ; core:current true ; field:kwh ?kwh ; alg:concerns"


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("energy", RAW_DATA, "a alg:Evidence ; field:kwh ?kwh ; alg:entity"),
        ("energy", RAW_DATA, "a alg:Evidence ; core:current true ; field:kwh ?kwh ; alg:entity"),
        ("energy", "a alg:EntityLink ;", ""),
        ("too-warm", '"too-warm" ; core:current true', '"too-warm" ; alg:status "active"'),
        ("too-warm", "?entity ; core:current true", "?entity"),
        ("waiting", "core:current true ;", ""),
        ("paid", "gate:failed false ;", ""),
        ("paid", "?outcome gate:failed false ; gate:attempt/gate:intent ?call", "?call gate:attempted true"),
        ("paid", "OPTIONAL", ""),
        ("bought", "COUNT(*)", "COUNT(DISTINCT ?call)"),
        ("replaced", "gate:attempted true ;", ""),
        ("asked", "FILTER NOT EXISTS { ?call gate:resumes ?earlier }", ""),
        ("asked", "?retry gate:resumes+ ?call ;", "?call"),
        ("budget", "OPTIONAL", ""),
    ],
)
def test_the_data_catches_a_likely_mistake(name, right, wrong, wholesaler, folder):
    mistaken = QUERIES[name].replace(right, wrong)
    assert answer(wholesaler, mistaken, folder) != expected(name, folder)


def test_every_term_of_the_data_model_is_in_the_ontology():
    ontology = rdflib.Graph()
    for file in ONTOLOGY.glob("*.ttl"):
        ontology.parse(file)
    terms = set(re.findall(r"\b(alg|core|gate|prov):(\w+)", MODEL))
    assert len(terms) > len(CLASSES) > 10
    for prefix, name in terms:
        assert (rdflib.URIRef(KNOWN_PREFIXES[prefix] + name), rdflib.RDF.type, None) in ontology, f"{prefix}:{name}"


def test_every_drawn_edge_occurs_in_the_data(wholesaler):
    assert len(EDGES) == MODEL.count("-->")
    for start, link, end in EDGES:
        target = "?end ex:site []" if end == "Yours" else f"?end a {CLASSES[end]}"
        assert wholesaler.query(f"ASK {{ ?start a {CLASSES[start]} ; {link} ?end . {target} }}"), (start, link, end)


def test_every_listed_value_occurs_on_its_class(wholesaler):
    rows = re.findall(r"^\| (`.*) \| (.*) \|$", MODEL, re.MULTILINE)
    assert rows
    for classes, properties in rows:
        for kind, name in product(re.findall("`(.*?)`", classes), re.findall("`(.*?)`", properties)):
            assert wholesaler.query(f"ASK {{ [] a {kind} ; {name} [] }}"), (kind, name)

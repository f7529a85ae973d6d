"""`describe` says what a store's inputs give, and every query that it offers runs and agrees with it."""

import json
import shlex

import pytest
from support.described import ODD, ODD_TOOL, ORDERS, OWN, RETRACTED, VALUES, described
from typer.testing import CliRunner

from rightful import Ledger
from rightful.cli import app
from rightful.core.errors import BadInput

STANDING = {entity: [value for value in values if value != RETRACTED] for entity, values in VALUES.items()}
EVERY_VALUE = [value for values in STANDING.values() for value in values]


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    with described(tmp_path_factory.mktemp("described")) as opened:
        yield opened


@pytest.fixture(scope="module")
def whole(ledger):
    return ledger.describe()


def by_name(things):
    return {thing.name: thing for thing in things}


def figures(field):
    return field.type, field.count, field.least, field.greatest


def groups_in(description):
    for purpose in description.purposes:
        yield from [*purpose.events, purpose.signals]
    for tool in description.tools:
        yield from [tool.arguments, *tool.results]


def command(folder, *arguments):
    return CliRunner().invoke(app, [*arguments, "--store", str(folder)], catch_exceptions=False)


def test_a_purpose_counts_each_standing_row_once_whichever_versions_and_purposes_read_it(ledger, whole):
    purposes = by_name(whole.purposes)
    test = purposes["test"]
    assert (test.version, test.other_versions) == ("2.0", ["1"])
    fields = by_name(by_name(test.events)["reading"].fields)
    expected = ("number", len(EVERY_VALUE), min(EVERY_VALUE), max(EVERY_VALUE))
    assert figures(fields["value"]) == figures(test.signals.fields[0]) == expected
    assert figures(fields["site-name"]) == ("text", 1, ODD, ODD)
    for field in (fields["value"], test.signals.fields[0]):
        totals = {row["entity"]: row["sum"] for row in ledger.query(field.query)}
        assert totals == {entity: sum(values) for entity, values in STANDING.items()}
    # Of the three pairs of readings, one has the retracted row.
    assert by_name(test.events)["twice"].count == 2
    assert figures(purposes["sharing"].events[0].fields[0]) == ("number", 2, 1, 7)
    assert figures(purposes["apart"].events[0].fields[0]) == ("number", 1, 500, 500)


def test_a_tool_counts_a_call_once_and_totals_what_was_let_through(ledger, whole):
    pay = by_name(whole.tools)["pay"]
    (amount,) = pay.arguments.fields
    assert (pay.calls, pay.attempts, figures(amount)) == (3, 1, ("number or text", 3, 25, 40))
    assert [row["sum"] for row in ledger.query(amount.query)] == [40]


def test_nested_fields_and_odd_keys_are_found(ledger, whole):
    tools = by_name(whole.tools)
    fields = by_name(tools["look"].results[0].fields)
    prices = [line["price"] for order in ORDERS for line in order["lines"]]
    assert figures(fields["lines[].price"]) == ("number", len(prices), min(prices), max(prices))
    assert [row["sum"] for row in ledger.query(fields["lines[].price"].query)] == [sum(prices)]
    assert figures(fields["paid"]) == ("boolean", 2, False, True)
    assert figures(fields["note"]) == ("text or null", 1, "late", "late")
    assert figures(tools["count"].results[0].fields[0]) == ("number", 1, 12, 12)

    odd = by_name(tools[ODD_TOOL].arguments.fields)
    nested = odd[json.dumps(ODD, ensure_ascii=False) + ".time"]
    assert ledger.query(nested.query) == [{"value": ODD, "count": 1}]
    assert [odd[name].type for name in ("call[][]", "none", "password")] == ["number", "null", "redacted"]


def test_a_load_has_its_own_counts_by_its_own_prefixes(ledger, whole):
    parts, sites = whole.loads
    assert (parts.version, [found.count for found in parts.classes]) == ("2", [2, 2, 1])
    counts = {field.name: field.count for field in parts.properties}
    assert counts.items() >= {"ex:mass": 2, "ex:tag": 2, "core:name": 1, "ex:fits": 1}.items()
    (site,) = sites.classes
    members = {row["member"] for row in ledger.query(site.query)}
    assert (site.name, members) == ("ex:Part", {"https://example.org/sites/leeds"})


def test_every_offered_query_runs_and_agrees_with_its_count(ledger, whole):
    for group in groups_in(whole):
        assert len(ledger.query(group.query)) == group.count, group.query.text
        for field in group.fields:
            assert ledger.query(field.query), field.query.text
    for load in whole.loads:
        assert all(ledger.query(field.query) for field in load.properties)
    for found in [*whole.classes, *(found for load in whole.loads for found in load.classes)]:
        members = {row["member"] for row in ledger.query(found.query)}
        assert len(members) == min(3, found.count if found.current is None else found.current), found.name
    assert all(found.definition for found in whole.classes)


def test_a_class_has_the_members_of_its_subclasses_and_only_the_current_ones_are_listed(ledger):
    part, site = ledger.describe("ex:Part").classes
    assert (part.count, site.count) == (3, 1)
    assert figures(by_name(part.properties)["ex:mass"]) == ("number", 2, 2, 3.5)
    assert len(ledger.query(part.query)) == 3  # One of them has two tags.
    (profile,) = ledger.describe("Profile").classes
    assert (profile.count, profile.current) == (4, 2)
    assert [row["limit"] for row in ledger.query(profile.query)] == [3, 3]
    (claim,) = ledger.describe("alg:Claim").classes
    assert (claim.count, bool(claim.definition)) == (0, True)


def test_a_property_that_history_repeats_is_totalled_as_it_is_now(ledger):
    (limit,) = ledger.describe("attr:limit").properties
    assert [row["sum"] for row in ledger.query(limit.query)] == [3 + 3]
    (level,) = ledger.describe(f"<{OWN}level>").purposes[0].events[0].fields
    assert sum(row["sum"] for row in ledger.query(level.query)) == sum(EVERY_VALUE)


def test_a_field_is_found_by_its_last_key_and_an_unknown_term_gets_a_hint(ledger):
    (tool,) = ledger.describe("price").tools
    (field,) = tool.results[0].fields
    assert [(found.value, found.count) for found in field.commonest] == [(90, 2), (5.5, 1), (180, 1)]
    with pytest.raises(BadInput, match="Did you mean 'amount'"):
        ledger.describe("amuont")


@pytest.mark.parametrize("arguments", [(), (ODD_TOOL,), (ODD,), ("site's list",)])
def test_what_is_printed_is_harmless_and_each_command_runs_as_a_shell_reads_it(ledger, arguments):
    output = command(ledger.location.folder, "describe", *arguments).stdout
    lines = output.split("\n")
    assert all(line.isprintable() for line in lines)
    assert len(lines) < 80
    commands = [shlex.split(line.strip()[2:]) for line in lines if line.strip().startswith("$ ")]
    assert commands
    for program, verb, text, *options in commands:
        assert (program, verb, options) == ("rightful", "query", ["--store", str(ledger.location.folder)])
        assert ledger.query(text), text


def test_a_missing_store_and_an_empty_one_say_what_to_do(tmp_path):
    with Ledger(tmp_path / "store") as missing, pytest.raises(BadInput, match=r"There is no store .* make one with"):
        missing.describe()
    with Ledger(tmp_path / "store") as empty:
        empty.session.writer(create=True)
    assert "no records yet" in command(tmp_path / "store", "describe").stdout
    assert json.loads(command(tmp_path / "store", "describe", "--json").stdout)["classes"] == []

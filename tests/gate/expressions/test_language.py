"""What rules give, and what they refuse to answer."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from rightful.gate.expressions import Expression, as_decimal, as_plain, from_json, read_json

NAMES = {
    "args": from_json(
        {
            "amount": 90,
            "price": 0.1,
            "code": "900",
            "flag": True,
            "note": None,
            "ids": ["a", "b"],
            "pairs": [[1, "x"], [2, "y"]],
            "command": "ls\nrm -r x",
            "from": "Ann",
        }
    ),
    "order": read_json('{"total": 40.50, "items": [{"sku": "a", "n": 2}], "tags": {"x": 1, "y": 2}}'),
    "hidden": from_json({"key": "sk-[redacted]", "list": ["a", ["[redacted]"]], "map": {"[redacted]": 1, "b": 2}}),
    "principal": "ann",
    "now": datetime(2026, 3, 29, 0, 30, tzinfo=timezone(timedelta(hours=1))),
}

HOLD = [
    "0.1 + 0.2 <= 0.3 and args.price * 3 == 0.3",
    "25 / 2 == 12.5 and 100 / 3 * 3 == 100 and 7 // 2 == 3 and -7 % 2 == 1",
    "0.30000000000000000001 > 0.3",
    "round(2.675, 2) == 2.68 and round(2.5) == 2 and abs(-0.5) == 0.5",
    "0 < order.total <= args.amount",
    'args["from"].lower() == principal',
    "order.items[0].n == 2 and order['items'][-1].sku == 'a' and args.ids[1:] == ['b']",
    "args.note is None and args.amount is not None and args.amount != None and order != None",
    'args.get("other") is None and args.get("other", 5) == 5 and "other" not in args',
    "sum(order.tags.values()) == 3 and order.tags.keys() == {'y', 'x'}",
    "all(len(key) < value + 1 for key, value in order.tags.items())",
    "{'gold': 100}['gold'] > args.amount and {i.sku: i.n for i in order.items}.a == 2",
    "set(args.ids) <= {'a', 'b', 'c'} and set(args.ids).isdisjoint(['z']) and {1, 2} - {2} == {1}",
    "[x for x in {'c', 'a', 'b'}] == ['c', 'a', 'b']",
    "(1, 'x') in {(n, text) for n, text in args.pairs} and [2, 'y'] in args.pairs",
    "sorted([3, 1, 2], reverse=True) == [3, 2, 1] and min(2, 1.5) == 1.5 and max([], default=0) == 0",
    "first(x for x in args.ids if x > 'a') == 'b' and first([], 7) == 7",
    "all(a != b for a, b in zip(args.ids, ['b', 'a']))",
    "any(1 / x == 1 for x in [1, 0]) and (True or args.missing)",
    "[args for args in [1]] == [1] and args.amount == 90",
    "number(args.code) == 900 and number('-12.50') == -12.5",
    "'a@b.c'.rsplit('@', 1)[1].endswith(('.c', '.d')) and '-'.join(args.ids) == 'a-b'",
    "matches('ABC', '(?i)a.c') and not matches('abcd', 'abc') and matches('é', '.')",
    "matches(args.command, '.*rm .*')",
    r"matches(args.code, r'\d+')",
    "now == time('2026-03-28T23:30Z') == time('2026-03-29 00:30:00', 'Europe/Rome')",
    "now.hour == 23 and time('2026-03-29T00:30+01:00').hour == 23 and now.astimezone('Europe/Rome').hour == 0",
    "now.date() == time('2026-03-28') and now.weekday() == 5 and now > time('2026-03-29', 'Europe/Rome')",
    "time('2026-03-01') - time('2026-02-01') == duration('28d') and duration('1h') / duration('40m') == 1.5",
    "now.astimezone('Europe/Rome') + duration('24h') == now + duration('24h')",
    "args.amount > 0  # It's positive,\nand args.amount < 100  # and small.",
    "len(hidden.list) == 2 and 'key' in hidden and hidden.map.b == 2",
]

PROBLEMS = {
    "order.sum > 0": "order has no member sum",
    "principal.total > 0": "principal has no member total (it is a text)",
    "args.items != None": "args has no member items",
    "principal.lower != None": "principal has no member lower (it is a text)",
    "len(order.items()) > 0": "order has a member items, which cannot be called",
    "order.tags[args.code] > 0": "order.tags has no member named by args.code",
    "args.amount.lower() == ''": "args.amount has no method lower (it is a number)",
    "args.ids[2] == ''": "args.ids[2] is past the end",
    "args.ids[True] == 'b'": "needs a number, and was given a boolean",
    "other > 0": "other is not known here",
    "args.code != 900": "args.code != 900 compares a text with a number",
    "args.flag == 1": "compares a boolean with a number",
    "args.code not in [900]": "compares a text with a number",
    "'a' in ['a', 1]": "compares a text with a number",
    "args.code not in {900}": "compares a text with a number",
    "args.amount not in order.tags": "needs a text, and was given a number",
    "args.amount not in args.code": "needs a text, and was given a number",
    "[1, args.code] != [2, 900]": "compares a text with a number",
    "{'a': [True]} != {'a': [1]}": "compares a boolean with a number",
    "args.ids != ('a', 'b')": "compares a list with a tuple",
    "args.ids.count(1) == 0": "compares a number with a text",
    "[True].index(1) == 0": "compares a number with a boolean",
    "set(args.ids).isdisjoint([1])": "compares a text with a number",
    "{(1, 'a')} != {(1, 2)}": "compares a text with a number",
    "len({1, True}) == 1": "compares a number with a boolean",
    "args.note < 5": "compares None with a number",
    "max([None]) is None": "has no order",
    "sum([True]) == 1": "needs a number, and was given a boolean",
    "args.code * 2 == ''": "applies * to a text and a number",
    "args.amount": "args.amount is a number, where True or False is needed",
    "args.ids and True": "args.ids is a list, where True or False is needed",
    "False or args.note": "args.note is None, where True or False is needed",
    "not args.note": "needs a boolean, and was given None",
    "True if args.code else False": "args.code is a text, where",
    "all(args.ids)": "needs a boolean, and was given a text",
    "all(False for x in [0] if x)": "x is a number, where",
    "all(x == 'a' for x in '')": "needs a list, and was given a text",
    "all(x == 'a' for x in {})": "needs a list, and was given an object",
    "any(a == b for a, b in zip([1], [1, 2]))": "pairs lists of unequal lengths",
    "all(a == b for a, b in zip((x for x in [1]), [1, 2]))": "pairs lists of unequal lengths",
    "all(a == 1 for a, b in [[1, 2, 3]])": "needs a list of 2 items",
    "all(any(g) and all(g) for g in [(x for x in [False, True])])": "goes through a generator twice",
    "all(v > 0 for v in {'a': n for n in [0, 1]}.values())": "the same key twice",
    "first([]) == 1": "finds no item",
    "1 <= 100 / 0": "100 / 0 divides by zero",
    "number(args.command) > 0": "no plain number",
    "number('1' + '_000') > 0": "no plain number",
    "time('2026-03-02T' + '10:00') < now": "a time with no zone",
    "time('2026-03-29T' + '02:30', 'Europe/Rome') < now": "does not exist",
    "time('2026-03-02') < now": "compares a date with a time",
    "time('2026-03-02') + duration('1h') > now.date()": "a part of a day",
    "now + duration('900y') * 100 > now": "out of range",
    "matches('a', args.code + '(')": "a pattern that is not valid",
    "hidden.key != 'x'": "hidden.key reads a value that was redacted",
    "hidden.get('key') is not None": "redacted",
    "hidden.list != []": "redacted",
    "['b'] not in hidden.list[1:]": "redacted",
    "'x' not in hidden.values()": "redacted",
    "'x' not in hidden.map": "a key that was redacted",
    "hidden.map.get('x') is None": "a key that was redacted",
    "all(key == 'b' for key in hidden.map.keys())": "a key that was redacted",
    "len(hidden.map) == 1": "a key that was redacted",
    "?arg_amount <= 100": "the rule is not valid",
    "": "the rule is not valid",
}


@pytest.mark.parametrize("rule", HOLD)
def test_a_rule_holds_and_its_negation_does_not(rule):
    evaluation = Expression(rule).test(NAMES)
    assert (evaluation.value, evaluation.problem) == (True, None)
    assert Expression(f"not ({rule}\n)").test(NAMES).value is False


@pytest.mark.parametrize(("rule", "problem"), PROBLEMS.items())
def test_what_cannot_be_worked_out_is_a_problem(rule, problem):
    evaluation = Expression(rule).test(NAMES)
    assert evaluation.value is None
    assert problem in evaluation.problem


def test_a_problem_holds_no_value_of_the_data():
    names = {"args": from_json({"text": "s3cret(", "map": {"s3cret": 1}})}
    uses = ["number(X)", "time(X)", "duration(X)", "time('2026-01-01', X)", "matches('a', X)", "args.map[X]", "-X"]
    for use in uses:
        problem = Expression(use.replace("X", "args.text")).compute(names).problem
        assert "args.text" in problem
        assert "s3cret" not in problem


def test_a_time_with_no_zone_and_a_redacted_principal_cannot_be_read():
    names = {"now": datetime(2026, 1, 1, tzinfo=UTC).replace(tzinfo=None), "principal": "[redacted]"}
    assert Expression("now.hour == 0").test(names).problem == "now is a time with no zone"
    assert "redacted" in Expression("principal != 'root'").test(names).problem


@pytest.mark.parametrize("text", ['"\\u005bredacted]"', "1e999999999", "1e-999999999", "NaN", "9" * 5000])
def test_what_json_hides_or_overflows_cannot_be_read(text):
    names = {"args": read_json(f'{{"bad": {text}, "good": 1}}')}
    assert Expression("args.bad != None").test(names).problem.startswith("args.bad reads")
    assert Expression("args.good == 1").test(names).value is True


def test_a_rule_can_read_ten_thousand_items():
    rows = [{"id": f"A{number}", "total": number + 0.5} for number in range(10_000)]
    rule = "all(matches(row.id, 'A[0-9]+') and 0 < row.total * 1.2 < 20000 for row in rows)"
    assert Expression(rule).test({"rows": from_json(rows)}).value is True


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("all('x' not in many for a in many) or True", "steps"),
        ("all('x' not in long for a in many)", "steps"),
        ("not matches(long, '(a*b?){900}c')", "steps"),
        ("len(long.replace('a', 'aaaaaaaa')) > 0", "builds a text"),
        ("len(long.join(many)) > 0", "builds a text"),
        ("len(long.split('a')) > 0", "builds a list"),
        ("1e300 * 1e300 > 0", "digits"),
        ("round(1, 100000000) > 0", "places"),
    ],
)
def test_work_and_sizes_are_bounded(rule, problem):
    names = {"many": [str(number) for number in range(10_000)], "long": "a" * 1_000_000}
    assert problem in Expression(rule).test(names).problem


def test_numbers_become_decimals_and_an_endless_one_is_rounded_down():
    assert as_decimal(from_json(0.1)) == Decimal("0.1")
    assert as_decimal(read_json("1." + "1" * 60)) == Decimal("1." + "1" * 60)
    assert Decimal("0.666666") < as_decimal(Expression("2 / 3").compute({}).value) < Decimal("0." + "6" * 90)
    assert as_decimal(Expression("-1 / 3").compute({}).value) < Decimal("-0." + "3" * 90)
    assert [as_decimal(value) for value in (True, "1", None)] == [None, None, None]


def test_values_go_back_to_json_or_are_refused():
    plain = {"a": [1, 0.1, None, True, "x"], "b": 5e-324}
    assert as_plain(from_json(plain)) == plain
    assert as_plain(Expression("(principal, 4 / 2)").compute(NAMES).value) == ["ann", 2]
    for value in (NAMES["hidden"]["list"], NAMES["hidden"]["map"], NAMES["now"], Expression("1 / 3").compute({}).value):
        with pytest.raises(ValueError, match=r"^it "):
            as_plain(value)

"""Evidence in rules, and what an evaluation says of what it read."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from rightful.gate.expressions import Expression, Item, Items, Template, from_json

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
GAP = "the lookup of order failed"


def item(value, *, key="A1", time=NOW, sequence=1):
    return Item(from_json(value), arguments=from_json({"id": key}), time=time, tool="get_order", sequence=sequence)


def orders(*totals, gap=None):
    return Items((item({"total": total}, key=f"A{total}", sequence=total) for total in totals), gap)


@pytest.mark.parametrize("value", ["text", 2.5, True, None, [1], {"a": 1}])
def test_an_item_stands_for_its_value(value):
    names = {"one": item(value), "all_of": Items([item(value)]), "plain": from_json(value)}
    rule = "one == plain and all_of == [plain] and plain in all_of and args_of(one).id == 'A1'"
    assert Expression(rule).test(names).value is True


@pytest.mark.parametrize(
    "rule",
    [
        "any(args_of(o).id == 'A2' and time_of(o) == now and tool_of(o) == 'get_order' for o in order)",
        "args_of(order[-1]).id == args_of(first(o for o in order if o.total == 2)).id == 'A2'",
        "all(args_of(o).id == key for o, key in zip(order, ['A1', 'A2']))",
        "args_of([o for o in order][1:][0]).id == 'A2'",
        "time_of(order[0]) == time_of(order[1]) and sequence_of(order[0]) < sequence_of(order[1])",
    ],
)
def test_a_rule_reaches_the_call_of_an_item(rule):
    assert Expression(rule).test({"order": orders(1, 2), "now": NOW}).value is True


def test_only_evidence_has_a_call():
    problem = Expression("args_of(order.total).id == 1").test({"order": item({"total": 1})}).problem
    assert problem == "args_of(order.total) needs a piece of evidence, and was given a number"


@pytest.mark.parametrize(
    "rule",
    [
        "any(o.total == 2 for o in order)",
        "not all(o.total == 1 for o in order)",
        "order[1].total == 2",
        "{'total': 2} in order",
        "first(o.total for o in order if o.total > 1) == 2",
        "any(a.total == b.total == 2 for a, b in zip(order, order))",
    ],
)
def test_a_rule_pulls_only_what_it_needs_and_so_misses_the_gap(rule):
    source = orders(*range(1, 2500), gap=GAP)
    evaluation = Expression(rule).test({"order": source})
    evaluation.trace()
    evaluation.readings()
    assert evaluation.value is True
    assert len(source.pulled) == 2


@pytest.mark.parametrize(
    "expression",
    [
        "all(o.total > 0 for o in order)",
        "len(order)",
        "order[-1]",
        "order[2]",
        "order[:1]",
        "order + []",
        "order",
        "order != []",
        "sorted(o.total for o in order)",
        "{'total': 9} not in order",
        "order.count(None)",
        "first((o for o in order if o.total > 5), None)",
        "[n for o, n in zip(order, [1, 2])]",
    ],
)
def test_reaching_the_end_after_a_failed_lookup_is_its_problem(expression):
    assert Expression(expression).compute({"order": orders(1, 2, gap=GAP)}).problem == GAP
    assert Expression(expression).compute({"order": orders(1, 2)}).problem in (None, "order[2] is past the end")


def test_what_the_source_raises_passes_through_every_rule_that_gets_that_far():
    error = ValueError("damaged")

    def source():
        yield item(1)
        raise error

    names = {"order": Items(source())}
    for _ in range(2):
        with pytest.raises(ValueError, match="damaged") as caught:
            Expression("all(o > 0 for o in order)").test(names)
        assert caught.value is error
    assert Template("{len(order)}").fill(names) == "(unknown)"


def test_threads_share_a_rule_and_its_evidence():
    rule = Expression("sum(o.total * factor for o in order)")
    shared = orders(*range(1000))
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda factor: rule.compute({"order": shared, "factor": factor}).value, range(8))
    assert list(sums) == [499_500 * factor for factor in range(8)]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("args.amount<=order['total']", "args.amount (90) <= order.total (40) is false"),
        ("args.amount > 0 or order.total > 0", "args.amount (90) > 0 or order.total > 0 is true"),
        ("len(seen) > 3", "len(seen) (3) > 3 is false"),
        ("args.get('x', 0.5) == 0", 'args.get("x", 0.5) (0.5) == 0 is false'),
        ("args.x", "args.x cannot be worked out: args has no member x"),
        (
            "all(o.total > 0 for o in seen)",
            'all(o.total (-2) > 0 for o ({"total": -2}) in seen ([{"total": 1}, {"total": -2}])) is false',
        ),
        ("any(n > args.amount for n in [1, 2])", "any(n > args.amount (90) for n in [1, 2]) is false"),
        ("any(n > 1 or -n > 1 for n in [1, 2])", "any(n (2) > 1 or -n > 1 for n (2) in [1, 2]) is true"),
    ],
)
def test_a_trace_shows_the_values_that_were_read(rule, expected):
    names = {"args": from_json({"amount": 90}), "order": item({"total": 40}), "seen": orders(1, -2, 3)}
    assert Expression(rule).test(names).trace() == expected


def test_a_trace_is_one_short_line():
    names = {"text": "a\n\x1b\u2028\ud800" * 10_000}
    trace = Expression("\nor ".join(["text == 'x'"] * 50)).test(names).trace()
    assert trace.isprintable()
    assert len(trace) < 600


def readings(rule, order, *, time=NOW):
    evaluation = Expression(rule).test({"order": item(order, time=time), "now": time})
    assert evaluation.problem is None
    return json.dumps(evaluation.readings())


@pytest.mark.parametrize(
    ("rule", "changed"),
    [
        ("order.total > 0", {"total": 40.000001}),
        ("order.note != ''", {"note": "x" * 999 + "y"}),
        ("order.get('extra') != 1", {"extra": 2}),
        ("'extra' in order or True", {"extra": 2}),
        ("len(order.tags) > 0", {"tags": ["a", "b", "c"]}),
        ("'a' in order.tags", {"tags": ["a", "c"]}),
        ("order.tags != []", {"tags": ["a", "c"]}),
        ("max(order.tags) != ''", {"tags": ["0", "b"]}),
        ("sum(1 for tag in order.tags) > 0", {"tags": ["a"]}),
        ("all(line.n > 0 for line in order.items)", {"items": [{"n": 2, "seen": 1}]}),
        ("first(line for line in order.items).n > 0", {"items": [{"n": 2, "seen": 1}]}),
        ("now - time_of(order) < duration('1h') and now.hour in {12, 13} and order.total > 0", {"total": 1}),
    ],
)
def test_readings_change_with_what_was_read_and_with_nothing_else(rule, changed):
    order = {"total": 40, "note": "x" * 1000, "tags": ["a", "b"], "items": [{"n": 1, "seen": 1}], "etag": 1}
    fresh = order | {"etag": 2, "items": [{"n": 1, "seen": 2}]}
    assert readings(rule, order) == readings(rule, fresh, time=NOW + timedelta(hours=1))
    assert readings(rule, order) != readings(rule, order | changed)


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("Order {args.id} is {order.total / 8}.", "Order A\\n1 is 5.5."),
        ("{{args.id}} { {'}': 1}['}'] } {args.tags}", '{args.id} 1 ["a"]'),
        ("{args.missing} {args.key} {1 +} {} } {", "(unknown) (unknown) (unknown) (unknown) } {"),
        ("{args.long}", "x" * 99 + "…"),
    ],
)
def test_a_template_is_filled_as_far_as_it_can_be(template, filled):
    arguments = from_json({"id": "A\n1", "tags": ["a"], "key": "[redacted]", "long": "x" * 500})
    assert Template(template).fill({"args": arguments, "order": item({"total": 44})}) == filled

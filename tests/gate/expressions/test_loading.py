"""What is known of a rule before it runs, and the errors on loading."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

from rightful.core.errors import BadInput
from rightful.gate.expressions import Expression, Template
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.declarations.trees import build
from rightful.ledger.declarations.yaml_reader import yaml_tree

NAMES = ("args", "order", "now")


@dataclass(frozen=True, kw_only=True)
class Rule(Declaration):
    TYPE = "gate:Rule"
    SHORTHAND = ("require",)
    require: Expression
    says: Template | None = None


def load(text):
    tree, source = yaml_tree(text, "gate.yaml")
    rule = build(Rule, tree["rule"], source, ("rule",))
    rule.require.check(rule, "require", names=NAMES)
    if rule.says:
        rule.says.check(rule, "says", names=NAMES)
    return rule


def refusal(rule):
    with pytest.raises(BadInput) as caught:
        Expression(rule).check(Declaration(), "require", names=NAMES)
    return caught.value.message


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("rule: args.a < ordr.total", "ordr"),
        ("rule: ordr.total", "ordr"),
        ("rule:\n  require: args.a == 'é😀' and\n     ordr.total", "ordr"),
        ("rule: {require: 'args.a == ''x y'' or ordr'}", "ordr"),
        ('rule: "args.a == \\"\\u00e9\\"\\n or \\\n   ordr"', "ordr"),
        ("rule: |  # Why.\n  args.a > 0  # Fine.\n\n    and ordr.total\n", "ordr"),
        ("rule: &shared >-\r\n  args.a > 0\r\n  and ordr.total\r\n", "ordr"),
        ("rule: args.a == 'é' and args.b < < 1", "< 1"),
        ("rule: args.a = 1", "= 1"),
        ("rule: args.name.lowr() == ''", "lowr"),
        ("rule: len(args.a > 1", "(args"),
        ("rule: >\n  args.a > 0  # Positive,\n  and args.a < 9\n", "# Positive"),
        ("rule:\n  require: args.a\n  says: It is {{x}} {args.a + ordr.total}.", "ordr"),
        ("rule:\n  require: args.a\n  says: It's {args.a.", "{args"),
    ],
)
def test_an_error_gives_the_line_and_the_column_in_the_file(text, culprit):
    before = text[: text.index(culprit)].split("\n")
    with pytest.raises(BadInput) as caught:
        load(text)
    assert caught.value.message.startswith(f"gate.yaml, line {len(before)}, column {len(before[-1]) + 1}, at rule")


def test_a_rule_may_span_lines_and_have_comments():
    rule = load("rule: |\n  args.a > 0  # Positive,\n  and args.a < 9\n")
    assert rule.require.canonical == "args.a > 0 and args.a < 9"


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("ordr.total > 0", "Did you mean 'order'?"),
        ("order.paid == true", "Write True."),
        ("order.note != null", "Write None."),
        ("lenn(args.a) > 0", "Did you mean 'len'?"),
        ("int(args.a) > 0", "Did you mean 'number'?"),
        ("len > 0", "It is a function"),
        ("len(args.a, 1) > 0", "cannot take these arguments"),
        ("sorted(args.a, key=len) == []", "cannot take these arguments"),
        ("args.a.startwith('x')", "Did you mean 'startswith'?"),
        ("args.a.append(1)", "unknown method"),
        ("args.get() == 1", "takes 1 to 2"),
        ("args.__class__ != None", "nothing of Python"),
        ("args.from == 1", 'write ["from"]'),
        ("args.a > 0 && args.b > 0", "write `and`"),
        ("args.a is True", "only with None"),
        ("args.a in ('paid')", "Write a list"),
        ("args.a not in ['x' 'y']", "side by side"),
        ("args.a) or (True", "closes no bracket"),
        ("args.a; True", "not a Python expression"),
        ("args.a <", "ends too soon"),
        ("(x := 1) == 1", "cannot assign"),
        ("(lambda: True)()", "only functions and methods"),
        ("f'{args}' == ''", "prefix"),
        ("2 ** 8 > 0", "operator is not available"),
        ("[*args.a] == []", "cannot unpack"),
        ("all(True for args.a in [1])", "`for` takes a name"),
        ("all(x > 0 for x in x)", "unknown name 'x'"),
        ("1e999 > 0", "digits"),
        ("1j == 1j", "values are"),
        ("-" * 5000 + "1", "nested too deeply"),
        ("# Nothing.", "empty"),
        ("matches(args.a, '(?<=a)b')", "pattern is not valid"),
        ("matches(args.a, '\\brm\\b')", "Put an r before"),
        ("now > time('2026-03-02T10:00')", "no zone"),
        ("now > time(args.a, 'Rome')", "unknown time zone"),
        ("now - now < duration('soon')", "no duration"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_rule_is_refused_with_the_fix(rule, advice):
    assert advice in refusal(rule)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("?arg_amount <= 100", "args.amount <= 100"),
        ('?arg_to = "a  && b"||?arg_from != "c"', 'args.to == "a  && b" or args["from"] != "c"'),
        (
            "{ ?order field:total ?t FILTER(?arg_amount > 0 && ?arg_amount <= ?t) }",
            "args.amount > 0 and args.amount <= order.total",
        ),
        ("{ ?order field:paid true }", "order.paid == True"),
        ('NOT EXISTS { ?order field:status "cancelled" }', 'order.status != "cancelled"'),
    ],
)
def test_a_simple_rule_in_sparql_is_refused_with_its_translation(old, new):
    assert refusal(old).endswith(f"Write: {new}")


@pytest.mark.parametrize("old", ['REGEX(?arg_to, "x")', "{ ?order field:a ?a ; field:b ?b }", "{ ?order field:a ?a }"])
def test_any_other_rule_in_sparql_points_to_the_manual(old):
    assert "docs/gate/rules.md" in refusal(old)
    assert Expression(old).names == frozenset()


def test_the_names_and_members_of_a_rule():
    rule = Expression(
        'args.a.b + args["c"] > len(order) and "d" in args and args.get("e") == args[now]'
        " and args.keys() == {args.z for args in order}"
    )
    assert rule.names == {"args", "order", "now"}
    assert rule.members_of("args") == {"a", "c", "d", "e"}
    template = Template("{args.a} {{args.b}} {order.c}")
    assert template.names == {"args", "order"}
    assert template.members_of("args") == {"a"}


@pytest.mark.parametrize(
    ("spelling", "canonical"),
    [
        ("( args [ 'id' ] )  # The order.", "args.id"),
        ("args['from'],args['a b'],1.50,1e3", '(args["from"], args["a b"], 1.5, 1000)'),
        ("((a-b))-(c-d)*(-e)", "a - b - (c - d) * -e"),
        ("sum(((x) for (x) in y if (x>1)))", "sum(x for x in y if x > 1)"),
    ],
)
def test_the_canonical_spelling(spelling, canonical):
    assert Expression(spelling).canonical == canonical


def test_making_an_expression_imports_no_interpreter():
    program = (
        "import sys; from rightful.gate.expressions import Expression; Expression('a');"
        "assert not {'rightful.gate.expressions.interpreter', 're2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

"""The language of the gate's rules: Python expressions over JSON. docs/gate/rules.md is its manual.

A rule gives the answer that Python would give with exact numbers, or none. Nothing here reads a clock or a store, and
no answer depends on the order of hashing.

What the rest of the gate uses:

    expression.py   `Expression`, the text of a rule, and its `Evaluation`
    template.py     `Template`, a message with expressions in braces
    values.py       JSON as the values that rules read, and back
    items.py        `Item` and `Items`: evidence, as rules see it

What reads a rule's text, when the rule is first used:

    syntax.py       From the text to a tree
    checks.py       Which trees are rules
    sparql.py       What to write in place of a rule in SPARQL
    spelling.py     From a tree to its one canonical text
    rule.py         A rule that is ready to run

What runs it:

    interpreter.py  The tree as closures, which are made once
    meter.py        The bounds on a run, and the `Problem` that ends it
    sequences.py    Going through lists, sets and generators
    comparisons.py  `==`, `<` and `in`
    arithmetic.py   `+`, `/` and the other operators
    functions.py    `len`, `sum` and the other functions
    methods.py      Members and methods
    conversions.py  Texts as numbers, times, durations and patterns
    readings.py     What a rule read, for approvals
    display.py      Values as short texts, for traces and messages
"""

from rightful.gate.expressions.expression import Evaluation, Expression
from rightful.gate.expressions.items import Item, Items
from rightful.gate.expressions.template import Template
from rightful.gate.expressions.values import as_decimal, as_plain, from_json, read_json

__all__ = [
    "Evaluation",
    "Expression",
    "Item",
    "Items",
    "Template",
    "as_decimal",
    "as_plain",
    "from_json",
    "read_json",
]

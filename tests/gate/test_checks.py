"""The list of clauses agrees with the shapes, and each key of a tool has one owner."""

from collections import Counter
from dataclasses import fields
from inspect import get_annotations
from typing import get_args

from rightful.gate.clauses import CHECKS, CLAUSES
from rightful.gate.policy import ToolRule
from rightful.gate.records import ClauseName


def test_the_shapes_name_the_same_clauses_in_the_same_order():
    assert tuple(clause.name for clause in CLAUSES) == get_args(ClauseName)


def test_no_two_checks_declare_the_same_key():
    owners = Counter(name for keys in {check.keys for check in CHECKS} for name in get_annotations(keys))
    assert set(owners.values()) == {1}
    assert set(owners) <= {field.name for field in fields(ToolRule)}

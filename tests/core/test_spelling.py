import pytest
from hypothesis import given
from hypothesis import strategies as st

from rightful.core.spelling import KINDS, loose, proven_decimal, read_value


@pytest.mark.parametrize(
    ("value", "decimal", "number"),
    [
        ("73.96", None, 73.96),
        (" 73,96 ", None, 73.96),
        ("0,123", None, 0.123),
        ("1234.567", None, 1234.567),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("1.234", ".", 1.234),
        ("1.234.567", None, 1_234_567),
        ("1.234,5", None, 1234.5),
        ("1\u202f234,5", None, 1234.5),
        ("1'234.5", None, 1234.5),
        ("12,34,567.5", None, 1_234_567.5),
        ("−5.5", None, -5.5),
        ("(5.5)", None, -5.5),
        ("5.5-", None, -5.5),
        ("\uff17\uff0e\uff15", None, 7.5),
        ("1,234E+03", None, 1234),
        (1.234, ",", 1.234),
        (7, None, 7),
    ],
)
def test_numbers(value, decimal, number):
    read = read_value(value, "number", decimal=decimal)
    assert (read, type(read)) == (number, float)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("3.0", "integer", 3),
        (3.0, "integer", 3),
        ("9223372036854775807", "integer", 2**63 - 1),
        ("-9223372036854775808.0", "integer", -(2**63)),
        (" press 1 ", "text", "press 1"),
        ("NA", "text", "NA"),
        (True, "text", "true"),
        (2**127, "text", str(2**127)),
        ("Yes", "boolean", True),
        (False, "boolean", False),
        (0, "boolean", False),
        ("#N/A", "number", None),
        ("null", "boolean", None),
    ],
)
def test_other_kinds(value, kind, expected):
    read = read_value(value, kind)
    assert (read, type(read)) == (expected, type(expected))


@pytest.mark.parametrize("kind", KINDS)
def test_absent_and_impossible_values_of_every_kind(kind):
    assert [read_value(value, kind) for value in (None, "", "  ")] == [None] * 3
    for value in ([1], {"a": 1}, float("nan"), float("inf"), "1\ud83d"):
        with pytest.raises(ValueError, match=r"list|object|finite|half a character|boolean"):
            read_value(value, kind)


@pytest.mark.parametrize(
    ("value", "kind", "decimal", "cause"),
    [
        ("1,234", "number", None, 'ambiguous.*decimal: ","'),
        ("1.234 ", "number", None, "ambiguous"),
        ("73,96", "number", ".", 'decimal: ","'),
        ("73.96", "number", ",", 'decimal: "."'),
        *[(text, "number", ".", "finite") for text in ("NaN", "-inf", "1e999", "1_000", "10²", "5%", "1 2", "(-5)")],
        (True, "number", None, "not a finite number"),
        (10**400, "number", None, "too large"),
        ("3.5", "integer", None, "whole"),
        (2**63, "integer", None, "64-bit"),
        (1e17, "integer", None, "lost digits"),
        ("2", "boolean", None, "true or false"),
    ],
)
def test_a_refusal_names_its_cause(value, kind, decimal, cause):
    with pytest.raises(ValueError, match=cause):
        read_value(value, kind, decimal=decimal)


def test_only_a_mark_that_cannot_group_thousands_is_proof():
    cells = ("73,96", "1,234.5", "1,234", "12", "02.03.2026", "192.168.100.200")
    assert [proven_decimal(cell) for cell in cells] == [",", ".", None, None, None, None]


@given(st.integers(-(10**14), 10**14))
def test_grouped_numbers_read_back_under_either_mark(hundredths):
    text = f"{hundredths / 100:,.2f}"
    swapped = text.translate(str.maketrans(".,", ",."))
    for spelling, decimal in ((text, "."), (text, None), (swapped, ","), (swapped, None)):
        assert read_value(spelling, "number", decimal=decimal) == hundredths / 100


def test_names_compare_loosely():
    assert {loose(name) for name in (" Nozzle  Temp ", "nozzle_temp", "NOZZLE-TEMP", "nozzle\xa0temp")} == {
        "nozzle_temp"
    }
    assert loose("Cafe\u0301") == loose("CAFÉ")
    assert loose("_id") != loose("id")

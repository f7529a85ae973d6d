"""A conflict is between strongly anti-aligned signals. Noise is none, and cancellation is never quiet."""

import json

import pytest
from support import BASE, purpose, reading, readings, reasons, records

VALUE = {"range": [-1, 1], "value": "?value"}


def is_held(ledger, rows, *, axes=None, **policy):
    ledger.run(purpose(meaning={"axes": axes or {"x": VALUE}}, aggregate=policy), rows, entity="e")
    return [record for record in records(ledger) if record.type != "alg:Timer"][-1].type == "alg:Hold"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.9, -0.8], True),
        ([0.9, -0.1], True),
        ([0.01, -0.01], False),
        ([0.07, -0.06, 0.9], False),
        ([-0.07, 0.06, -0.9], False),
        ([*[-0.08] * 12, 0.9], True),
        ([*[0.08] * 12, -0.9], True),
    ],
)
def test_one_axis(ledger, values, expected):
    assert is_held(ledger, readings(*values)) == expected


def test_a_series_that_hovers_about_zero_asks_nobody_and_does_not_silence_the_alarm(ledger):
    assert not is_held(ledger, readings(*[0.02, -0.02] * 10, 0.9))
    assert not reasons(ledger, "Hold")


@pytest.mark.parametrize(
    ("other", "reach", "drift", "expected"),
    [(1, 1, 0.01, False), (1, 1, 0.09, False), (1, 1, 0.9, True), (50, 1000, 0.9, True)],
)
def test_another_axis_dwarfs_noise_whatever_its_unit(ledger, other, reach, drift, expected):
    axes = {"x": VALUE, "fire": {"range": [-reach, reach], "value": str(other)}}
    assert is_held(ledger, readings(drift, -drift), axes=axes) == expected


def test_an_old_peak_does_not_hide_a_new_conflict(ledger):
    assert is_held(ledger, [reading(0, 1), reading(55, 0.09), reading(56, -0.09)], **{"half-life": "5m"})


@pytest.mark.parametrize(("limit", "value", "expected"), [(1e-9, 0.01, True), (0.005, 0.01, True), (0.5, 0.4, False)])
def test_a_declared_limit_alone_decides(ledger, tmp_path, limit, value, expected):
    file = tmp_path / "purpose.yaml"
    file.write_text(json.dumps(BASE | {"aggregate": {"conflict-beyond": limit}}))
    ledger.run(file, readings(1, -value), entity="e")
    assert bool(records(ledger, "Hold")) == expected

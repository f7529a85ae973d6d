import json
import math
import random

import pytest
from support import ACT, READING, purpose, reading, records

from rightful import BadInput
from rightful.algebra import vectors

FIRE = {"fire": {"axes": {"x": 1, "y": 1}}}


def plane(name="test", x=None, actions=None, **space):
    axes = {"x": {"range": [-9, 9], "value": "?value"} | (x or {}), "y": {"range": [-9, 9], "value": "?other"}}
    events = {"reading": READING | {"fields": {"value": "number", "other": "number"}}}
    return purpose(purpose=name, events=events, meaning={"axes": axes, **space}, actions=actions or {})


def test_rules_read_the_cosine_and_the_inner_product(ledger):
    go = ACT | {"arguments": {"cosine": "?similarity_fire", "reach": "?along_fire"}}
    ledger.run(plane(directions=FIRE, actions={"go": go}), [reading(0, 3, other=4)], entity="e")
    expected = {"cosine": 7 / (5 * math.sqrt(2)), "reach": 7 / math.sqrt(2)}
    assert ledger.actions()[0].arguments == pytest.approx(expected, rel=1e-11)
    assert "similarity to fire 0.9899" in str(ledger.why())


def test_similarity_is_the_cosine_of_the_angle_at_any_length():
    chance = random.Random(747)
    for _ in range(200):
        first, second = chance.uniform(0, math.tau), chance.uniform(0, math.tau)
        length = 10.0 ** chance.randint(-300, 300)
        vector = {"x": length * math.cos(first), "y": length * math.sin(first)}
        direction = {"x": 1e308 * math.cos(second), "y": 1e308 * math.sin(second)}
        assert vectors.similarity(vector, direction) == pytest.approx(math.cos(first - second), abs=1e-11)
        assert vectors.along(vector, direction) / length == pytest.approx(math.cos(first - second), abs=1e-11)


@pytest.mark.parametrize(("vector", "expected"), [((0, 0, 0), 0), ((0.1, 0.2, -0.3), 0), ((7, 7, 7), 1)])
def test_the_edges_of_similarity_are_exact(vector, expected):
    assert vectors.similarity(dict(zip("xyz", vector, strict=True)), dict.fromkeys("xyz", 1)) == expected


@pytest.mark.parametrize(("value", "expected"), [(0, 0), (9, 1), (999, 3), (-99, -2)])
def test_the_log_scale_keeps_zero_and_the_sign(value, expected):
    assert vectors.on_log_scale(value) == expected


def test_a_value_is_scaled_then_bounded_then_put_on_the_sphere(ledger):
    declared = plane(x={"normalization": "log"}, normalization="unit-sphere")
    summary = ledger.run(declared, [reading(0, 999, other=4), reading(1, 1e12, other=0)], entity="e")
    (signal,) = records(ledger, "Signal")
    assert (signal.axes, signal.strength) == ({"x": 0.6, "y": 0.8}, 1)
    assert "x 0.6 (log), y 0.8, on the unit sphere" in str(ledger.why(signal.iri))
    assert "12 on the log scale, outside -9 to 9" in ledger.why(summary.rejections[0].id).text


def test_a_zero_vector_is_no_reading_on_the_sphere(ledger):
    ledger.run(plane(normalization="unit-sphere"), [reading(0, 0, other=0)], entity="e")
    assert "every axis is 0" in str(ledger.why(records(ledger, "NoSignal")[0].iri))


def test_what_crosses_into_a_sphere_is_on_it(ledger, tmp_path):
    ledger.declare(plane("a"))
    ledger.declare(plane("b", normalization="unit-sphere"))
    arrow = {"from": "a@1", "to": "b@1", "reason": "Agreed", "axes": {"x": "x", "y": "y"}}
    (tmp_path / "arrows.yaml").write_text(json.dumps({"arrows": {"ab": arrow}}))
    ledger.arrows.declare(tmp_path / "arrows.yaml")
    summary = ledger.run(plane("a"), [reading(0, 3, other=4), reading(1, 0, other=0)], entity="e")
    assert [tuple(signal.axes.values()) for signal in records(ledger, "Signal")] == [(3, 4), (0.6, 0.8), (0, 0)]
    assert [rejection.reason for rejection in summary.rejections] == ["out-of-range"]


@pytest.mark.parametrize(("axes", "says"), [({"z": 1}, "no axis named 'z'"), ({"x": 0}, "other than 0")])
def test_a_bad_direction_is_told_the_fix(axes, says):
    with pytest.raises(BadInput, match=says):
        plane(directions={"fire": {"axes": axes}})

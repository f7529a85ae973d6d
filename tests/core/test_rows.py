import pytest

from rightful.core.rows import lookup

REPORT = {
    "Bed Temp": 60,
    "print": {"hms": [{"code": 7}], "Layer": 0, "done": False},
    "attributes": {"gen_ai.tool": {"name": "ls"}},
    "a.b": "whole",
    "a": {"b": "nested"},
}


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("Bed Temp", 60),
        ("bed_temp", 60),
        ("print.hms.0.code", 7),
        ("PRINT.layer", 0),
        ("print.done", False),
        ("attributes.gen_ai.tool.name", "ls"),
        ("a.b", "whole"),
        ("nozzle", None),
        ("print.hms.1.code", None),
        ("print.hms.-1", None),
        ("print.hms.code", None),
        ("a.b.0", None),
    ],
)
def test_paths(path, value):
    assert lookup(REPORT, path) == value


def test_keys_that_differ_only_loosely_must_be_named_exactly():
    values = {"Temp": {"c": 1}, "TEMP": {"c": 2}}
    assert lookup(values, "TEMP.c") == 2
    with pytest.raises(ValueError, match="'Temp' or 'TEMP'"):
        lookup(values, "temp")

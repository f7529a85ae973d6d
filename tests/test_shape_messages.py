"""A shape that a declaration breaks tells its author the line and the fix."""

import pytest
from support.damage import PURPOSE
from support.workshop import FILES

from rightful import BadInput
from rightful.algebra import load_purpose
from rightful.contracts.loading import load_catalogue, load_task


@pytest.mark.parametrize(
    ("good", "bad", "line", "says"),
    [
        ("last: 1", "last: 101", 12, "from 1 to 100"),
        ("calibration: 1", "calibration: 80", 17, "from 0 to 1"),
        ("[0, 9]", "[9, 0]", 19, "below `max`"),
        ("min-signals: 2", "min-signals: 0", 20, "1 or more"),
        ("{of: reading,", "{of: [],", 10, "names no type of event"),
        ("policy: {", "policy: {full-confidence: 0.4, ", 24, "above `full-confidence`"),
    ],
)
def test_a_bad_purpose_is_told_its_line_and_the_fix(tmp_path, good, bad, line, says):
    (tmp_path / "purpose.yaml").write_text(PURPOSE.replace(good, bad))
    with pytest.raises(BadInput, match=f"line {line}, .*{says}"):
        load_purpose(tmp_path / "purpose.yaml")


@pytest.mark.parametrize(
    ("file", "good", "bad", "line", "says"),
    [
        ("catalogue", "policy:open", "constraint:safe", 15, "`governed-by` takes only policies"),
        ("catalogue", "provides: {skill", "provides: {role", 7, "write skill:NAME"),
        ("catalogue", "bound: 3", "bound: 0", 10, "1 or more"),
        ("catalogue", "[review]", "{verifiers: 0}", 2, "`verifiers` is out of range"),
        ("catalogue", "review: qa", "review: []", 4, "names no verifier"),
        ("other", "{skill:spray: ^2}", "{}", 1, "`needs` lists nothing"),
        ("other", "needs", "bounds: {steps: 10000001}, needs", 1, "`steps` .* from 1 to 10,000,000"),
    ],
)
def test_a_bad_catalogue_or_task_is_told_its_line_and_the_fix(tmp_path, file, good, bad, line, says):
    (tmp_path / "bad.yaml").write_text(FILES[file].replace(good, bad))
    with pytest.raises(BadInput, match=f"line {line}, .*{says}"):
        (load_catalogue if file == "catalogue" else load_task)(tmp_path / "bad.yaml")

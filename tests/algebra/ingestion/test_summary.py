import json

import pytest
from support import READING, purpose, reading, readings, rightful
from support.meters import meter_file

from rightful import BadInput


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_the_share_decides_and_a_rerun_says_the_same(ledger):
    rows = readings("bad", *range(19))
    assert ledger.run(purpose(), rows, entity="e").ok
    again = ledger.run(purpose(), rows, entity="e", max_unreadable=0.04)
    assert (again.new, again.unreadable, again.ok) == (0, 1, False)
    assert again.failure == "1 of 20 rows could not be read, which is more than 4%."


def test_a_file_that_is_lost_whole_fails_among_good_ones(ledger, tmp_path):
    files = [write(tmp_path / "good", readings(*range(30))), write(tmp_path / "bad", readings("x"))]
    assert ledger.run(purpose(), *files, entity="e").failure == "No row of bad could be read."
    assert ledger.run(purpose(), *files, entity="e", max_unreadable=1).ok


def test_rows_of_other_types_are_not_unreadable_but_some_row_must_count(ledger):
    matching = purpose(events={"reading": READING | {"match": {"kind": "a"}}})
    others = [reading(n, 1, kind="b") for n in range(3)]
    assert ledger.run(matching, [*others, reading(4, 1, kind="a")], entity="e").ok
    assert ledger.run(matching, others, entity="e").failure == "No row could be evaluated."


@pytest.mark.parametrize("share", [5, -0.1, float("nan")])
def test_a_share_is_from_0_to_1(ledger, share):
    with pytest.raises(BadInput, match="from 0 to 1"):
        ledger.run(purpose(), [], entity="e", max_unreadable=share)


@pytest.mark.parametrize("second", ["b.jsonl", "other/a.jsonl"])
def test_repeats_of_another_file_are_counted_and_can_be_kept(ledger, tmp_path, second):
    files = [write(tmp_path / "a.jsonl", readings(1, 2)), write(tmp_path / second, readings(1, 2, 3))]
    assert ledger.run(purpose(), *files, entity="e").files[files[1].name].repeats == {"a.jsonl": 2}
    assert not ledger.run(purpose(), files[0], entity="e").files["a.jsonl"].repeats
    assert [ledger.run(purpose(), *files, entity="e", keep_repeats=True).new for _ in range(2)] == [2, 0]


def test_the_command_fails_on_losing_three_rows_of_four_and_says_why_each_time(tmp_path):
    files = [write(tmp_path / "a.jsonl", readings(1, "x", "y", "z")), write(tmp_path / "b.jsonl", readings(1))]
    command = ["run", meter_file(tmp_path), "--entity", "e", "--store", tmp_path / "store"]
    first = rightful(*command, files[0])
    assert (first.returncode, "3 of 4 rows could not be read" in first.stderr) == (1, True)
    allowed = rightful(*command, *files, "--max-unreadable", "60%")
    assert allowed.returncode == 0
    assert "a.jsonl: 3 of 4 rows cannot be read. The first, line 2: value: 'x'" in allowed.stdout
    assert "b.jsonl: 1 of 1 rows were skipped as repeats (1 in a.jsonl).\nTo keep them" in allowed.stdout

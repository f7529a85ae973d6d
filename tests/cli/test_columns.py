"""The columns of the command line's tables."""

from rightful.cli.output import say_table


def test_a_long_cell_is_shown_whole_and_pads_no_other_row(capsys):
    letter = "word " * 400 + "end"
    say_table(("action", "role"), [(letter, "lead"), ("refund 山田", "clerk")])
    assert capsys.readouterr().out.splitlines() == ["action       role", f"{letter}  lead", "refund 山田  clerk"]

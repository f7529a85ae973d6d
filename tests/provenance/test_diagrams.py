import html
import re

import pytest

from rightful.provenance.explanation import Explanation

TEXTS = [
    'a"] --> b["c',
    '"]; x -> y [label="',
    "<b>b</b> &amp; #quot; \\N \\l ends in \\",
    "`*a*` _b_ [c](d) $$x$$ fa:fa-car %%{init: {}}%%",
    "direction TB",
    "1. www.example.org",
    "- température 温度",
]


def test_a_record_that_appears_twice_is_one_node():
    def signal(n, note):
        item = Explanation("evidence", "value 1" + note, "urn:item")
        return Explanation("signal", "same words", f"urn:{n}", because=[item])

    root = Explanation("top", "", because=[signal(1, ""), signal(2, ", again"), signal(2, "")])
    assert root.mermaid().split("\n  ") == [
        "flowchart LR",
        'n1["top<br>"]',
        'n2["signal<br>same words"]',
        'n3["evidence<br>value 1<br>value 1, again"]',
        'n4["signal<br>same words"]',
        *["n1 --> n2", "n1 --> n4", "n2 --> n3", "n4 --> n3"],
    ]
    assert re.findall(r"n(\d) -> n(\d)", root.dot()) == re.findall(r"n(\d) --> n(\d)", root.mermaid())


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(text):
    drawn = Explanation("label", text)
    label = re.fullmatch(r'flowchart LR\n  n1\["label<br>((?:[\w ,./()+-]|#\d+;)*)"\]', drawn.mermaid())[1]
    shown = html.unescape(label.replace("#", "&#"))
    assert (shown.replace("\u2060", ""), "$$" in shown) == (text, False)
    assert not re.search(r"_|direction |www\.|^-|^\d\.", label)
    label = re.search(r'n1 \[label="label\\l((?:[^"\\]|\\["\\])*)\\l"\]\n}$', drawn.dot())[1]
    assert html.unescape(re.sub(r"\\(.)", r"\1", label)) == text


def test_a_control_character_is_shown_and_not_obeyed():
    drawn = Explanation("a\nb", "\x1b\u202e")
    assert r'"a\\nb\l\\x1b\\u202e\l"' in drawn.dot()
    assert '"a#92;#8288;nb<br>#92;x1b#92;u202e"' in drawn.mermaid()

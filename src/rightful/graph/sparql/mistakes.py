"""Finds where its author must change a text that is not a query.

Oxigraph reports how far it had read when it gave up. That is up to a keyword's length past a wrong word, and for a
missing brace or a variable that is out of scope it is the end of the query. So the parser is asked about variants of
the text, and the change that helps shows the place. No variant can make a network request.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.errors import suggest_if_close
from rightful.graph.sparql import syntax
from rightful.graph.sparql.offline import without_service
from rightful.graph.sparql.prefixed_names import undeclared_names
from rightful.graph.sparql.syntax import CLOSING_BRACKETS, Edit, Kind, Token

MAX_SEARCHED = 100_000
"""In a longer text, the parser's own place is taken."""

_PLACE = re.compile(r"error at (\d+):(\d+): ")
_PADDING = " " * 24
"""This is longer than any keyword, so the parser cannot read through it into the next word."""
_MISSING_ENDINGS = {" .": "a full stop", " ;": "a semicolon", " ?_ .": "a triple's object"}
_MAX_TRIALS = 50
_MAX_QUOTED = 60


class Mistake(NamedTuple):
    """What is wrong with a query, and where. Lines and columns count from 1."""

    line: int
    column: int
    problem: str


class _Found(NamedTuple):
    """A problem at a position in the text."""

    position: int
    problem: str


def find_mistake(text: str, prefixes: dict[str, str]) -> Mistake | None:
    """Return the first mistake that can be found in a text, or None if it is a query."""
    stop = _where_parsing_stops(text, prefixes)
    if stop is None:
        return None
    found = _Found(stop, "something is wrong or missing here, or before it.")
    if len(text) <= MAX_SEARCHED:
        found = _Search(text, prefixes).first_problem() or found
    line_start = text.rfind("\n", 0, found.position) + 1
    line = text.count("\n", 0, found.position) + 1
    return Mistake(line=line, column=found.position - line_start + 1, problem=found.problem)


def _where_parsing_stops(text: str, prefixes: dict[str, str]) -> int | None:
    """Return the position that the parser reports, or None if it accepts the text."""
    renamed = {without_service(prefix): namespace for prefix, namespace in prefixes.items()}
    try:
        ox.Store().query(without_service(text), prefixes=renamed)
    except SyntaxError as error:
        place = _PLACE.match(str(error))
        if place is None:
            return len(text)
        lines_before = text.split("\n")[: int(place[1]) - 1]
        return sum(len(line) + 1 for line in lines_before) + int(place[2]) - 1
    except RuntimeError:
        pass  # It was parsed, and cannot be run.
    return None


class _Search:
    """The ways to look for the mistake in one text, which the parser refuses."""

    def __init__(self, text: str, prefixes: dict[str, str]) -> None:
        self._text = text
        self._prefixes = prefixes
        self._tokens = list(syntax.tokenize(text))

    def first_problem(self) -> _Found | None:
        """Try each way, from the most certain to the least."""
        if not self._tokens:
            return _Found(0, "there is nothing but comments.")
        return self._unknown_prefix() or self._open_quote() or self._misused_variable() or self._bad_grammar()

    def _unknown_prefix(self) -> _Found | None:
        unknown = {name for name in undeclared_names(self._text) if name.partition(":")[0] not in self._prefixes}
        for token in self._tokens:
            if token.kind is Kind.NAME and token.text.replace("\\", "") in unknown:
                known = [f"{prefix}:" for prefix in self._prefixes]
                hint = suggest_if_close(f"{token.text.partition(':')[0]}:", known)
                fix = f"Declare it, load a file that does, or use one of {', '.join(known)}"
                return _Found(token.start, f"an unknown prefix in {token.text[:_MAX_QUOTED]}.{hint} {fix}")
        return None

    def _open_quote(self) -> _Found | None:
        for token in self._tokens:
            if token.kind is Kind.SYMBOL and token.text in "\"'":
                return _Found(token.start, "this quote is not closed on its line.")
        return None

    def _misused_variable(self) -> _Found | None:
        """Replace all variables whose scope the parser checks. If that helps, put them back until it fails again."""
        suspects = [*_assigned_variables(self._tokens), *_selected_variables(self._tokens)]

        def fails_with(restored_count: int) -> bool:
            edits = sorted(edit for edit, _ in suspects[restored_count:])
            return _where_parsing_stops(syntax.edited(self._text, edits), self._prefixes) is not None

        if not suspects or fails_with(0):
            return None
        edit, problem = suspects[bisect_left(range(len(suspects)), True, key=fails_with) - 1]
        return _Found(edit.start, problem)

    def _bad_grammar(self) -> _Found | None:
        stop = self._refused_word()
        if stop is None:
            return None
        bracket = self._missing_opening_brace() or _unmatched_bracket(self._text, self._tokens)
        if bracket and bracket.position <= stop:
            return bracket
        end_before = max((token.end for token in self._tokens if token.end <= stop), default=0)
        if stop == len(self._text):
            return _Found(end_before, "the query ends too early.")
        word = self._text[stop:].split(maxsplit=1)[0][:_MAX_QUOTED]
        return self._missing_ending(end_before, stop) or _Found(stop, f"something is wrong or missing at `{word}`.")

    def _missing_opening_brace(self) -> _Found | None:
        """If more braces close than open, try one at the end of each line that looks as if a group starts there."""
        counts = Counter(token.text for token in self._tokens)
        if counts["}"] <= counts["{"]:
            return None
        ends = []
        for token, following in pairwise(self._tokens):
            if "\n" not in following.space or token.text in ("{", ";", ","):
                continue
            if token.keyword == "WHERE" or _indent(self._text, following) > _indent(self._text, token):
                ends.append(token.end)
        for end in ends[:_MAX_TRIALS]:
            if self._is_mended_by(" {", at=end):
                return _Found(end, "a { is missing at the end of this line.")
        return None

    def _is_mended_by(self, insertion: str, *, at: int) -> bool:
        return _where_parsing_stops(self._text[:at] + insertion + self._text[at:], self._prefixes) is None

    def _missing_ending(self, end_before: int, stop: int) -> _Found | None:
        """If the refused word starts a line, see whether the line before it is unfinished."""
        if not end_before or "\n" not in self._text[end_before:stop]:
            return None
        for ending, name in _MISSING_ENDINGS.items():
            if self._is_mended_by(ending, at=end_before):
                return _Found(end_before, f"{name} is missing at the end of this line.")
        return None

    def _refused_word(self) -> int | None:
        """Return where the word starts that the parser refuses. If it reads them all, return the text's length."""
        starts = [token.start for token in self._tokens if token.space or not token.start] + [len(self._text)]
        # The line break ends any comment that is last.
        padded = syntax.edited(self._text, [Edit(start, start, _PADDING) for start in starts[:-1]]) + "\n" + _PADDING
        padded_starts = [start + len(_PADDING) * count for count, start in enumerate(starts[:-1], 1)] + [len(padded)]
        stop = _where_parsing_stops(padded, self._prefixes)
        if stop is None:
            return None
        return starts[max(0, bisect_right(padded_starts, stop) - 1)]


def _assigned_variables(tokens: Sequence[Token]) -> Iterator[tuple[Edit, str]]:
    """For each variable after AS, yield the edit that gives it a new name, and what is wrong if that helps."""
    for previous, token in pairwise(tokens):
        if previous.keyword == "AS" and token.variable:
            problem = f"{token.text[:_MAX_QUOTED]} has a value already. Choose another name after AS."
            yield Edit(token.start, token.end, f"?_{token.start}"), problem


def _selected_variables(tokens: Sequence[Token]) -> Iterator[tuple[Edit, str]]:
    """For each variable after SELECT, yield the edit that makes it a constant, and what is wrong if that helps."""
    is_selecting = False
    depth = 0
    for index, token in enumerate(tokens):
        if token.keyword == "SELECT":
            is_selecting = True
            depth = 0
        elif token.text == "{":
            is_selecting = False
        elif token.text in ("(", ")"):
            depth += 1 if token.text == "(" else -1
        if not is_selecting:
            continue
        problem = f"{token.text[:_MAX_QUOTED]} is selected twice, or is neither in GROUP BY nor in an aggregate."
        if depth == 0 and (token.variable or token.text == "*"):
            yield Edit(token.start, token.end, f"(1 AS ?_{token.start})"), problem
        elif token.variable and tokens[index - 1].keyword != "AS" and tokens[index - 2].keyword != "BOUND":
            yield Edit(token.start, token.end, "(1)"), problem


def _unmatched_bracket(text: str, tokens: Sequence[Token]) -> _Found | None:
    """Find a bracket that lacks its partner.

    When a brace is missing, those after it pair up wrongly. So the first pair whose lines are not indented alike is
    blamed, and the bracket that is left over only if there is no such pair.
    """
    opened: list[Token] = []
    misaligned = None
    for token in tokens:
        if token.text in CLOSING_BRACKETS:
            opened.append(token)
        elif token.text in CLOSING_BRACKETS.values():
            if not opened or (token.text != "}" and CLOSING_BRACKETS[opened[-1].text] != token.text):
                return _Found(token.start, f"this {token.text} closes nothing.")
            opening = opened.pop()
            if CLOSING_BRACKETS[opening.text] != token.text:
                return _never_closed(opening)
            starts_line = "\n" in token.space
            if not misaligned and starts_line and _indent(text, token) < _indent(text, opening):
                misaligned = opening
    if not opened:
        return None
    return _never_closed(misaligned or opened[-1])


def _never_closed(opening: Token) -> _Found:
    return _Found(opening.start, f"this {opening.text} is not closed.")


def _indent(text: str, token: Token) -> int:
    """Count the white space at the start of a token's line."""
    before = text[text.rfind("\n", 0, token.start) + 1 : token.start]
    return len(before) - len(before.lstrip())

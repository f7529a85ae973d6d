"""Finding a value among a person's words, in time linear in the size of the text.

A text is cut into pieces: words, the spaces between them, and each mark of punctuation around a word. A value is found
if its own pieces stand in a row among those. Nothing inside a word is ever a boundary, and no spelling is normalised.
"""

import re
from collections.abc import Iterator

from rightful.core.redaction import HIDDEN

# In languages without spaces, these brackets are the one way to set a word apart.
_WIDE_BRACKETS = "「」『』【】《》\uff08\uff09"
_QUOTES = "\"'`“”„«»\u2018\u2019"
_OPENING = _QUOTES + "([{<¿¡"
_CLOSING = _QUOTES + ")]}>.,;:!?…。、\uff0c\uff01\uff1f"
_CURRENCIES = "$€£¥₹"

# A space that groups the digits of one number, as in `1 400`, is part of the word.
_AFTER_LEADING_DIGITS = r"(?:(?<=\b\d)|(?<=\b\d\d)|(?<=\b\d\d\d))"
_SPACE_IN_A_NUMBER = rf"{_AFTER_LEADING_DIGITS} (?=\d{{3}}(?!\d))|(?<=\d)[\u00a0\u2007\u2009\u202f](?=\d)"
_RUN = rf"(?:[^\s{_WIDE_BRACKETS}]++|{_SPACE_IN_A_NUMBER})++|\s++|."
_NUMBER = r"-?\d[\d.,\s]*+"
_BOUNDARY = "\ud800"
"""Half of a character, which no stored text can hold."""


class Words:
    """One message, ready to be searched for many values."""

    def __init__(self, text: str) -> None:
        pieces = list(_pieces(text))
        self._marked = _marked(pieces)
        self._first_positions: dict[str, int] = {}
        position = 0
        for piece in pieces:
            self._first_positions.setdefault(piece, position)
            position += len(piece)

    def find(self, phrase: "Phrase") -> int | None:
        """Give the position of the first character at which a phrase stands as whole words, or None."""
        if not phrase.pieces or not all(piece in self._first_positions for piece in phrase.pieces):
            return None
        if len(phrase.pieces) == 1:
            return self._first_positions[phrase.text]
        start = self._marked.find(_marked(phrase.pieces))
        if start < 0:
            return None
        return start - self._marked.count(_BOUNDARY, 0, start)


class Phrase:
    """A text to look for. One with no letter or digit, or with a space at either end, is never found."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces: list[str] = []
        if text == text.strip() and any(character.isalnum() for character in text):
            self.pieces = list(_pieces(text))


def _marked(pieces: list[str]) -> str:
    return _BOUNDARY + _BOUNDARY.join(pieces) + _BOUNDARY


def _pieces(text: str) -> Iterator[str]:
    """Cut a text into pieces which, put together, are that text again."""
    for run in re.findall(_RUN, text):
        if run.isalnum() or run.isspace() or HIDDEN in run:
            yield run
        else:
            yield from _word_and_punctuation(run)


def _word_and_punctuation(run: str) -> Iterator[str]:
    start = len(run) - len(run.lstrip(_OPENING))
    end = max(start, len(run.rstrip(_CLOSING)))
    # Two dots end a path, as in `/srv/..`, and not a sentence.
    if run.startswith("..", end) and not run.startswith("...", end):
        end += 2
    word = run[start:end]
    amount = word.strip(_CURRENCIES)
    if re.fullmatch(_NUMBER, amount):
        start += word.index(amount)
        end = start + len(amount)
    yield from run[:start]
    if start < end:
        yield run[start:end]
    yield from run[end:]

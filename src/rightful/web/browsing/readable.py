"""Lays a JSON value out for a person who may sign for it. Nothing of it is left out, and nothing is invisible."""

import json
import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

_MAX_DEPTH = 5
_LONG_TEXT = 200
_UNSEEN_CATEGORIES = ("Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp", "Zs")
# Letters and marks that draw nothing: fillers, variation selectors and the blank of Braille.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_LOOKS_LIKE_JSON = re.compile(r"true|false|null|-?[0-9]+(\.[0-9]+)?|\[\]|\{\}")


class Piece(NamedTuple):
    """A stretch of a text."""

    text: str
    is_code: bool
    """Whether it names characters that could not be seen, such as `U+200B`."""


@dataclass(frozen=True)
class Readable:
    """A value, as the macro `readable` shows it.

    Attributes:
        kind: A `literal` is shown as JSON. It is a number, true, false, null, or an empty or very deep list or object.
        pieces: The words of a text or a literal.
        members: The members of an object, each after its name; or the items of a list, which have no names.
        note: What the eye could miss about a text.
    """

    kind: Literal["text", "literal", "object", "list"]
    pieces: tuple[Piece, ...] = ()
    members: tuple[tuple[tuple[Piece, ...], "Readable"], ...] = ()
    note: str = ""


def readable(value: Any, depth: int = 0) -> Readable:
    """Lay out a value. One that JSON lacks, such as a time, is shown as its text."""
    if isinstance(value, dict) and value and depth < _MAX_DEPTH:
        members = tuple((_pieces_of_name(name), readable(member, depth + 1)) for name, member in value.items())
        return Readable("object", members=members)
    if isinstance(value, list) and value and depth < _MAX_DEPTH:
        return Readable("list", members=tuple(((), readable(item, depth + 1)) for item in value))
    if value is None or isinstance(value, int | float | dict | list):
        return Readable("literal", pieces=_pieces(json.dumps(value, ensure_ascii=False)))
    text = str(value)
    return Readable("text", pieces=_pieces(text), note=_note_on(text))


def _pieces_of_name(name: str) -> tuple[Piece, ...]:
    """Quote a name if it could pass for another, or for several."""
    if not name or re.search(r'[\s"]', name):
        return _pieces(json.dumps(name, ensure_ascii=False))
    return _pieces(name)


def _pieces(text: str) -> tuple[Piece, ...]:
    pieces = []
    for is_unseen, characters in groupby(text, _is_unseen):
        if is_unseen:
            pieces.append(Piece(" ".join(f"U+{ord(character):04X}" for character in characters), is_code=True))
        else:
            pieces.append(Piece("".join(characters), is_code=False))
    return tuple(pieces)


def _is_unseen(character: str) -> bool:
    if " " <= character <= "~" or character in "\n\t":
        return False
    return unicodedata.category(character) in _UNSEEN_CATEGORIES or _BLANK.match(character) is not None


def _note_on(text: str) -> str:
    if not text:
        return "empty text"
    if _LOOKS_LIKE_JSON.fullmatch(text):
        return "as text"
    notes = []
    if len(text) > _LONG_TEXT:
        notes.append(f"{len(text):,} characters")
    if text != text.strip():
        notes.append("with white space at its start or end")
    return ", ".join(notes)

"""From the quoted and unquoted pieces of a word to what the program receives."""

import re
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Literal, NamedTuple

from rightful.connectors.shell.model import Word

MAX_BRACE_WORDS = 64
_WILDCARD = re.compile(r"[*?\[]")
_BRACE_MARK = re.compile(r"([{,}])")
_CHOICE = re.compile(r"\{[^{},]*+(?:,[^{},]*+)++\}")
_HOME = re.compile(r"~(?:[A-Za-z_][\w.-]*)?")


class Piece(NamedTuple):
    """A run of a word's characters. An `expansion` gives one word, and a `splitting` one any number."""

    text: str
    kind: Literal["plain", "quoted", "expansion", "splitting"]


def escaped(text: str) -> str:
    """Make a pattern that matches just this text."""
    return _WILDCARD.sub(r"[\g<0>]", text)


def word_of(pieces: Sequence[Piece], *, may_glob: bool = True) -> Word:
    """Join pieces into one word. In an assignment or a here-string, bash expands no wildcard and splits nothing."""
    text = "".join(piece.text for piece in pieces)
    kinds = {piece.kind for piece in pieces}
    has_tilde = text.startswith("~") and pieces[0].kind == "plain"
    starts_at_home = has_tilde and bool(_HOME.fullmatch(text.partition("/")[0]))
    if has_tilde and not starts_at_home:
        # `~-` and `~1` are folders that the shell has been in.
        return Word(text, kind="expansion", pattern="*", may_split="splitting" in kinds)
    if kinds & {"expansion", "splitting"}:
        may_split = may_glob and "splitting" in kinds
        return Word(text, "expansion", _pattern_of(pieces), may_split=may_split, starts_at_home=starts_at_home)
    if may_glob and _has_wildcard("".join(piece.text for piece in pieces if piece.kind == "plain")):
        return Word(text, "glob", _pattern_of(pieces), starts_at_home=starts_at_home)
    return Word(text, starts_at_home=starts_at_home)


def _has_wildcard(plain: str) -> bool:
    return "*" in plain or "?" in plain or "]" in plain.partition("[")[2]


def _pattern_of(pieces: Sequence[Piece]) -> str:
    parts = []
    for piece in pieces:
        if piece.kind == "plain":
            parts.append(piece.text.replace("[^", "[!"))
        elif piece.kind == "quoted":
            parts.append(escaped(piece.text))
        else:
            parts.append("*")
    pattern = "".join(parts)
    has_brackets = any(piece.kind == "plain" and "[" in piece.text for piece in pieces)
    if has_brackets and (len(pieces) > 1 or re.search(r"\[[:=.]", pattern)):
        # Python knows neither `[[:alpha:]]` nor quotes within brackets, so the pattern is made wider.
        return pattern.partition("[")[0] + "*"
    return pattern


def words_of(pieces: Sequence[Piece]) -> list[Word]:
    """Expand a word's braces. Nested braces, sequences and very many choices count as an expansion."""
    if not any(piece.kind == "plain" and "{" in piece.text for piece in pieces):
        return [word_of(pieces)]
    parts = _split_at_braces(pieces)
    # One character for each part, so that a position in the outline is an index of the parts.
    outline = "".join(_outline_of(part) for part in parts)
    inside = outline.partition("{")[2].rpartition("}")[0]
    if "," not in inside and "." not in inside:
        return [word_of(pieces)]
    groups = _choices(parts, outline)
    if re.search("[{}]", _CHOICE.sub("", outline)) or prod(map(len, groups)) > MAX_BRACE_WORDS:
        start = word_of([*parts[: outline.index("{")], Piece("", "splitting")])
        return [start._replace(text=word_of(pieces).text)]
    words = []
    for chosen in product(*groups):
        joined = [part for choice in chosen for part in choice]
        if joined:
            words.append(word_of(joined))
    return words


def _split_at_braces(pieces: Sequence[Piece]) -> list[Piece]:
    parts: list[Piece] = []
    for piece in pieces:
        if piece.kind == "plain":
            parts += [Piece(text, "plain") for text in _BRACE_MARK.split(piece.text) if text]
        else:
            parts.append(piece)
    return parts


def _outline_of(part: Piece) -> str:
    if part.kind != "plain":
        return "x"
    if part.text in ("{", ",", "}"):
        return part.text
    return "." if ".." in part.text else "x"


def _choices(parts: list[Piece], outline: str) -> list[list[list[Piece]]]:
    """Cut a word into stretches, and list the choices for each. What stands outside braces has one."""
    groups = []
    position = 0
    for braces in _CHOICE.finditer(outline):
        groups.append([parts[position : braces.start()]])
        choices = []
        position = braces.start() + 1
        for choice in braces[0][1:-1].split(","):
            choices.append(parts[position : position + len(choice)])
            position += len(choice) + 1
        groups.append(choices)
    groups.append([parts[position:]])
    return groups


def joined_path(folder: Word, path: Word) -> Word:
    """Give a path as it is reached from a folder."""
    if folder == Word(".") or path.text.startswith("/") or path.starts_at_home:
        return path
    text = f"{folder.text}/{path.text}"
    if folder.is_literal and path.is_literal:
        return folder._replace(text=text)
    pattern = f"{folder.pattern or escaped(folder.text)}/{path.pattern or escaped(path.text)}"
    if path.kind == "expansion" and path.pattern.startswith("*"):
        # It may be an absolute path.
        return path if path.text.startswith(("$HOME", "${HOME}")) else Word(text, "expansion", "*")
    if "expansion" in (folder.kind, path.kind):
        return folder._replace(text=text, kind="expansion", pattern=pattern)
    return folder._replace(text=text, kind="glob", pattern=pattern)

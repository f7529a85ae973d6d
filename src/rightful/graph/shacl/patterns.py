"""Matching `sh:pattern`. The fast engine's expressions never backtrack, and so lack look-around and back-references.

Python's `re` takes the patterns that it lacks or would misread. Those may never end.
"""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import pyoxigraph as ox

from rightful.core.vocabulary import SH
from rightful.graph.shacl.engines import has_fast_engine
from rightful.graph.shacl.shapes import Statements, Term

_CLASS_START = r"\[\^?\]?(?:\\.|[^\]\\])*?"
_TOKEN = re.compile(
    rf"(?P<kept>{_CLASS_START})-(?P<taken>{_CLASS_START}\])\]"  # A class less another: [a-z-[aeiou]].
    rf"|{_CLASS_START}\]|\\.|[*+?}}]\+|.",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\[^<>]", re.DOTALL)
# In a class, the fast engine takes these for operations on sets.
_SET_OPERATIONS = re.compile(r"&&|--|~~|\[(?!:[a-z]+:\])")
_PYTHON_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.NOFLAG, "q": re.NOFLAG}


class Pattern(NamedTuple):
    """A regular expression, with the letters of its `sh:flags`."""

    text: str
    flags: str

    def suits_fast_engine(self) -> bool:
        """Say whether the fast engine is there, can compile this, and reads it as it is meant."""
        return _for_fast_engine(self) is not None

    def matcher(self, *, prefer_python: bool) -> Callable[[str], object]:
        """Return a function that gives a true value for a text that matches. Raise re.error if nothing reads this."""
        compiled = _for_fast_engine(self)
        if compiled is None:
            return _for_python(self).search
        if prefer_python and "\\p" not in self.text.lower() and "[:" not in self.text:
            try:
                return _for_python(self).search
            except re.error:
                pass  # Only the fast engine has this syntax.
        return lambda text: not compiled.validate_turtle(f"<urn:a> <urn:text> {ox.Literal(text)} .").results


def patterns_of(shapes: Statements, shape: Term) -> list[Pattern]:
    """List the patterns that a shape's values must match."""
    flags = "".join(letters.value for letters in shapes.values(shape, SH + "flags"))
    return [Pattern(text.value, flags) for text in shapes.values(shape, SH + "pattern")]


@lru_cache(maxsize=1024)
def _for_fast_engine(pattern: Pattern) -> Any:
    """Compile a shape that has only this pattern, or return None."""
    if not has_fast_engine() or "x" in pattern.flags or any(map(_is_misread, _TOKEN.finditer(pattern.text))):
        return None
    import shacl

    shape = f"[] <{SH}targetObjectsOf> <urn:text> ; <{SH}pattern> {ox.Literal(pattern.text)}"
    try:
        return shacl.Shapes.from_turtle(f"{shape} ; <{SH}flags> {ox.Literal(pattern.flags)} .")
    except ValueError:
        return None


def _is_misread(token: re.Match[str]) -> bool:
    text = token[0]
    if text.startswith("["):
        return _SET_OPERATIONS.search(_ESCAPE.sub("_", text[1:])) is not None
    # It takes the first two for the edges of a word, and the others, which are possessive, for two repetitions.
    return text in ("\\<", "\\>", "*+", "++", "?+")


def _for_python(pattern: Pattern) -> re.Pattern[str]:
    """Compile a pattern so that Python reads it as XPath does, where the two differ."""
    flags = re.NOFLAG
    for letter in pattern.flags:
        if letter not in _PYTHON_FLAGS:
            raise re.error(f"{letter!r} is not one of the flags {', '.join(_PYTHON_FLAGS)}")
        flags |= _PYTHON_FLAGS[letter]
    if "q" in pattern.flags:
        return re.compile(re.escape(pattern.text), flags)
    is_multiline = "m" in pattern.flags or re.match(r"\(\?[a-z]*m", pattern.text)

    def translated(token: re.Match[str]) -> str:
        if token["taken"]:
            return f"(?:(?!{token['taken']}){token['kept']}])"
        # Python's $ also matches before a last line break.
        if token[0] == "$" and not is_multiline:
            return r"\Z"
        if token[0] in " \t\n\r" and "x" in pattern.flags:
            return ""
        return token[0]

    with warnings.catch_warnings(action="ignore"):  # Python warns of what a later version may read as sets.
        try:
            return re.compile(_TOKEN.sub(translated, pattern.text), flags)
        except (OverflowError, RecursionError) as error:
            raise re.error(str(error)) from None

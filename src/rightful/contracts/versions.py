"""Semantic versions, and ranges of them."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from semver import Version

_VERSION = r"\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?"
_TERM = re.compile(
    rf"\s*(?:[xX*]|(\^|~|>=|<=|!=|==?|>|<)?\s*({_VERSION}|\d+(?:\.\d+)?)(?:\.[xX*]){{0,2}})(?![\w.*])\s*,?\s*", re.ASCII
)
_COMPARE = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne}


@lru_cache(maxsize=8192)
def version(text: str) -> Version:
    try:
        return Version.parse(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a semantic version, such as 1.4.0 or 2.0.0-rc.1.") from None


@lru_cache(maxsize=8192)
def version_range(text: str) -> Callable[[Version], bool]:
    """Alternatives split by `||`, of terms that must all hold: `^1.2`, `~1.2.3`, `>=1, <3`, `1.x`, `1.2.3`, `*`."""
    alternatives = []
    for part in text.split("||"):
        terms = list(_TERM.finditer(part))
        try:
            if not terms or "".join(term[0] for term in terms) != part:
                raise ValueError
            if any(term[0].count(".") > 2 and not re.search("[-+]", term[0]) for term in terms):
                raise ValueError
            previewed = {term[2].partition("-")[0] for term in terms if "-" in (term[2] or "")}
            alternatives.append([_term(term[1], term[2], term[2] in previewed) for term in terms if term[2]])
        except ValueError:
            raise ValueError(f"{text!r} is not a range of versions, such as ^1.2, ~1.2.3, >=1 <3 or *.") from None
    return lambda candidate: any(all(holds(candidate) for holds in terms) for terms in alternatives)


def _term(sign: str | None, text: str, previewed: bool) -> Callable[[Version], bool]:
    """`<2.0.0` stops short of 2.0.0's pre-releases, unless it is `previewed`: another term names one of them."""
    low = Version.parse(text, optional_minor_and_patch=True)
    given = re.split("[-+]", text)[0].count(".") + 1

    def next_at(place: int) -> Version:
        """The first version, pre-releases included, at which that place is one higher."""
        major, minor, patch = (*low.to_tuple()[:3][:place], low.to_tuple()[:3][place] + 1, 0, 0)[:3]
        return Version(major, minor, patch, "0")

    if sign in ("^", "~"):
        numbers = low.to_tuple()[:3][:given]
        high = next_at(min(1, given - 1) if sign == "~" else next((n for n, v in enumerate(numbers) if v), given - 1))
        return lambda candidate: low <= candidate < high
    if sign == "<" and not low.prerelease and not previewed:
        return lambda candidate: candidate < low.replace(prerelease="0")
    if given < 3 and sign != ">=":  # a partial version stands for all that start with it
        high = next_at(given - 1)
        within = {
            ">": lambda each: each >= high,
            "<=": lambda each: each < high,
            "!=": lambda each: not low <= each < high,
        }
        return within.get(sign or "", lambda each: low <= each < high)
    compare = _COMPARE.get(sign or "", operator.eq)
    return lambda candidate: bool(compare(candidate, low))

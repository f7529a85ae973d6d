"""Semantic versions, and ranges of them. docs/contracts/resolver.md lists the forms of a range.

Versions are parsed and ordered by `semver`, which has no ranges. The libraries that do have them, `semantic_version`
and `node-semver`, follow npm's grammar, which has no `!=` and no commas, and neither can be made to admit just the
pre-releases that we do. Ranges are stored, and what they admit decides a contract's identity, so they are read here.
"""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from semver import Version

VersionTest: TypeAlias = Callable[[Version], bool]

_TERM = re.compile(
    r"""
    \s*
    (?:
        [xX*]                                                     # any version
      | (?P<sign> \^ | ~ | >= | <= | != | ==? | > | < )? \s*
        (?P<version>
            \d+\.\d+\.\d+ (?:-[\w.-]+)? (?:\+[\w.-]+)?            # a full version
          | \d+ (?:\.\d+)?                                        # a partial one
        )
        (?:\.[xX*]){0,2}
    )
    (?![\w.*]) \s* ,? \s*
    """,
    re.ASCII | re.VERBOSE,
)
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne}
_LOWEST_PRERELEASE = "0"
_PLACES = 3
"""A full version has a major, a minor and a patch number, at the places 0, 1 and 2."""


@lru_cache(maxsize=8192)
def version(text: str) -> Version:
    """Parse a full version, or raise ValueError."""
    try:
        return Version.parse(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a semantic version, such as 1.4.0 or 2.0.0-rc.1.") from None


@lru_cache(maxsize=8192)
def version_range(text: str) -> VersionTest:
    """Parse a range into the test of whether a version is in it, or raise ValueError.

    A range has alternatives, split by `||`. Each has terms that must all hold: `^1.2`, `>=1, <3`, `1.x`, `*`.
    """
    try:
        alternatives = [_parse_alternative(part) for part in text.split("||")]
    except ValueError:
        raise ValueError(f"{text!r} is not a range of versions, such as ^1.2, ~1.2.3, >=1 <3 or *.") from None

    def admits(candidate: Version) -> bool:
        return any(all(test(candidate) for test in tests) for tests in alternatives)

    return admits


def _parse_alternative(text: str) -> list[VersionTest]:
    terms = list(_TERM.finditer(text))
    if not terms or "".join(term[0] for term in terms) != text:
        raise ValueError("some of the text is no term")
    for term in terms:
        if term[0].count(".") >= _PLACES and not re.search("[-+]", term[0]):
            raise ValueError("a version has too many places")
    # A wildcard names no version, and needs no test.
    bounded = [term for term in terms if term["version"]]
    previewed = {term["version"].partition("-")[0] for term in bounded if "-" in term["version"]}
    return [_term_test(term["sign"] or "=", term["version"], term["version"] in previewed) for term in bounded]


def _term_test(sign: str, text: str, is_previewed: bool) -> VersionTest:
    """Make the test for one term. Its version `is_previewed` if another term names one of its pre-releases."""
    named = Version.parse(text, optional_minor_and_patch=True)
    places_given = re.split("[-+]", text)[0].count(".") + 1
    if sign == "~":
        return _between(named, _next_at(named, place=min(1, places_given - 1)))
    if sign == "^":
        return _between(named, _next_at(named, place=_first_nonzero_place(named, places_given)))
    if sign == "<" and not named.prerelease and not is_previewed:
        # Whoever writes `<2.0.0` does not want 2.0.0-rc either.
        first_prerelease = named.replace(prerelease=_LOWEST_PRERELEASE)
        return lambda candidate: candidate < first_prerelease
    if places_given < _PLACES and sign != ">=":
        return _partial_test(sign, low=named, high=_next_at(named, place=places_given - 1))
    compare = _COMPARISONS.get(sign, operator.eq)
    return lambda candidate: bool(compare(candidate, named))


def _partial_test(sign: str, *, low: Version, high: Version) -> VersionTest:
    """Make the test for a partial version such as `1.2`, which stands for all from `low` to before `high`."""
    match sign:
        case ">":
            return lambda candidate: candidate >= high
        case "<=":
            return lambda candidate: candidate < high
        case "!=":
            return lambda candidate: not low <= candidate < high
    return _between(low, high)


def _between(low: Version, high: Version) -> VersionTest:
    return lambda candidate: low <= candidate < high


def _first_nonzero_place(named: Version, places_given: int) -> int:
    """Find the place that `^` holds still: the first that is not zero, or else the last that was given."""
    numbers = (named.major, named.minor, named.patch)
    for place in range(places_given):
        if numbers[place]:
            return place
    return places_given - 1


def _next_at(named: Version, *, place: int) -> Version:
    """Return the first version, pre-releases included, in which one place is higher by one."""
    if place == 0:
        return Version(named.major + 1, 0, 0, _LOWEST_PRERELEASE)
    if place == 1:
        return Version(named.major, named.minor + 1, 0, _LOWEST_PRERELEASE)
    return Version(named.major, named.minor, named.patch + 1, _LOWEST_PRERELEASE)

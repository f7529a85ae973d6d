"""Values and names as people and spreadsheets spell them. A spelling with two readings is refused, never guessed."""

import json
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from math import isfinite

KINDS = ("number", "integer", "text", "boolean")

_ABSENT = frozenset(("", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nil", "\\n", "-", "--", "\u2013", "—"))
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0", "0.0"), False),
}
# Full-width forms, minus signs and group separators. NFKC would also turn 10² into 102.
_PLAIN = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "−\u2013"), ord("-")),
    **dict.fromkeys(map(ord, "\u00a0\u2009\u202f'’"), ord(" ")),
}
_NUMBERS = {
    mark: re.compile(
        rf"(?P<sign>[+-]?)(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<group>[ {group}])(?:\d{{3}}(?P=group))*\d{{3}}|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,4}})?"
    )
    for mark, group in (".,", ",.")
}
_GAPS = re.compile(r"[\s_-]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def quote(value: object) -> str:
    """A value as a message shows it: short, with control characters escaped."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."


def has_surrogate(text: str) -> bool:
    """Whether the text holds half a character, which UTF-8 cannot encode."""
    return not text.isascii() and _SURROGATE.search(text) is not None


def loose(name: str) -> str:
    """The form in which names are compared: `Nozzle Temp`, `nozzle_temp` and `NOZZLE-TEMP` are one name."""
    # Names come from files, so the cache must not hold on to huge ones.
    return _loose(name) if len(name) <= 256 else _loose.__wrapped__(name)


@lru_cache(maxsize=4096)
def _loose(name: str) -> str:
    return _GAPS.sub("_", unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip())


def read_value(value: object, kind: str, *, decimal: str | None = None) -> str | bool | int | float | None:
    """A CSV cell or a JSON value as one of `KINDS`, or None if it is absent. `decimal` is the decimal mark, if known.

    Raises ValueError, with the cause and the fix, for a value that is not of that kind.
    """
    if kind == "number" and isinstance(value, str) and decimal != ",":
        try:
            number = float(value)
        except ValueError:
            pass
        else:
            if isfinite(number) and "_" not in value and (decimal or value.rstrip()[-4:-3] != "."):
                return number
    if kind not in KINDS:
        raise ValueError(f"{kind!r} is not a kind of value. The kinds are {', '.join(KINDS)}.")
    if value is None:
        return None
    if not isinstance(value, str | int | float):
        what = "a list" if isinstance(value, list) else "an object"
        raise ValueError(f"The value is {what}, not a single {kind} value. Name a part of it with a dotted path.")
    if isinstance(value, float) and not isfinite(value):
        raise ValueError(f"{value} is not a finite number.")
    text = value.strip() if isinstance(value, str) else json.dumps(value)
    if kind == "text":
        if has_surrogate(text):
            raise ValueError(f"{quote(value)} holds half a character (a lone surrogate). Mend it at its source.")
        return text or None
    if text.lower() in _ABSENT:
        return None
    if kind == "boolean":
        if text.lower() not in _BOOLEANS:
            raise ValueError(f"{quote(value)} is not a boolean. Write true or false, yes or no, or 1 or 0.")
        return _BOOLEANS[text.lower()]
    exact = _number(text, decimal if isinstance(value, str) else ".")
    if kind == "integer":
        return _integer(value, exact)
    if not isfinite(number := float(exact)):
        raise ValueError(f"{quote(value)} is too large to be a finite number.")
    return number


def proven_decimal(text: str) -> str | None:
    """The decimal mark that a cell proves: a comma for `73,96`, and none for `1,234` or `12`."""
    readings = _readings(text.strip()) if "." in text or "," in text else {}
    return next((mark for mark in readings if mark in text), None) if len(readings) == 1 else None


def _readings(text: str) -> dict[str, Decimal]:
    """What the text means under each decimal mark that makes it a number."""
    text = text.translate(_PLAIN)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    readings = {}
    for mark, pattern in _NUMBERS.items():
        if (match := pattern.fullmatch(text)) and mark not in match["whole"]:
            whole = "".join(filter(str.isdecimal, match["whole"]))
            readings[mark] = Decimal(f"{match['sign']}0{whole}.{match['fraction'] or ''}{match['exponent'] or ''}")
    # Nobody groups thousands before an exponent, so 1.234E+03 has one reading.
    if len(readings) == 2 and "e" in text.lower():
        return {mark: number for mark, number in readings.items() if mark in text} or readings
    return readings


def _number(text: str, decimal: str | None) -> Decimal:
    readings = _readings(text)
    if not readings:
        raise ValueError(f"{quote(text)} is not a finite number. Write digits only, with no unit, such as 73.96.")
    if decimal is None:
        if len(set(readings.values())) > 1:
            raise ValueError(
                f"{quote(text)} is ambiguous: its mark may start the decimals or group the thousands."
                ' Set `decimal: ","` or `decimal: "."` on the event type.'
            )
        return next(iter(readings.values()))
    if decimal not in readings:
        raise ValueError(
            f'{quote(text)} is not a number when the decimal mark is "{decimal}".'
            f' Set `decimal: "{next(iter(readings))}"` on the event type, or correct the value.'
        )
    return readings[decimal]


def _integer(value: object, exact: Decimal) -> int:
    if not -(2**63) <= exact < 2**63:
        raise ValueError(f"{quote(value)} does not fit a 64-bit integer. If it is an id, declare the field as text.")
    if exact != int(exact):
        raise ValueError(f"{quote(value)} is not a whole number. Declare the field as number to keep fractions.")
    if isinstance(value, float) and abs(value) >= 2**53:
        raise ValueError(f"{quote(value)} may have lost digits. Write it with no point or exponent.")
    return int(exact)

"""Reads values and names as people and spreadsheets spell them.

A spelling with two readings, such as `1,234`, is refused and never guessed.
"""

import json
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from math import isfinite

KINDS = ("number", "integer", "text", "boolean")

_MAX_QUOTED_LENGTH = 60
_MAX_CACHED_NAME_LENGTH = 256

_ABSENT = frozenset(("", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nil", "\\n", "-", "--", "\u2013", "—"))
_TRUE = frozenset(("true", "t", "yes", "y", "on", "1", "1.0"))
_FALSE = frozenset(("false", "f", "no", "n", "off", "0", "0.0"))

# This is not left to NFKC, which would also turn 10² into 102.
_TO_PLAIN_CHARACTERS = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **dict.fromkeys(map(ord, "−\u2013"), ord("-")),  # minus signs
    **dict.fromkeys(map(ord, "\u00a0\u2009\u202f'’"), ord(" ")),  # separators of thousands
}
_WORD_SEPARATORS = re.compile(r"[\s_-]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def _number_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    ungrouped = r"\d*"
    in_thousands = rf"[1-9]\d{{0,2}}(?P<group>[ {group_mark}])(?:\d{{3}}(?P=group))*\d{{3}}"  # 1,234,567
    in_lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}"  # 12,34,567
    return re.compile(
        rf"(?P<sign>[+-]?)(?=[{decimal_mark}]?\d)"
        rf"(?P<whole>{ungrouped}|{in_thousands}|{in_lakhs})"
        rf"(?:[{decimal_mark}](?P<fraction>\d*))?"
        r"(?P<exponent>[eE][+-]?\d{1,4})?"
    )


_NUMBER_BY_DECIMAL_MARK = {".": _number_pattern(".", group_mark=","), ",": _number_pattern(",", group_mark=".")}


def quote(value: object) -> str:
    """Show a value in a message: short, and with control characters escaped."""
    shown = repr(value)
    if len(shown) <= _MAX_QUOTED_LENGTH:
        return shown
    return shown[: _MAX_QUOTED_LENGTH - len("...")] + "..."


def has_surrogate(text: str) -> bool:
    """Tell whether the text holds half a character, which UTF-8 cannot encode."""
    return not text.isascii() and _SURROGATE.search(text) is not None


def loose(name: str) -> str:
    """Return the form in which names are compared: `Nozzle Temp`, `nozzle_temp` and `NOZZLE-TEMP` are one name."""
    # Names come from files, so the cache must not hold on to huge ones.
    if len(name) > _MAX_CACHED_NAME_LENGTH:
        return _loose_form(name)
    return _cached_loose_form(name)


def _loose_form(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    normalized = unicodedata.normalize("NFKC", folded)  # Folding can undo the first normalization.
    return _WORD_SEPARATORS.sub("_", normalized.strip())


_cached_loose_form = lru_cache(maxsize=4096)(_loose_form)


def read_value(value: object, kind: str, *, decimal: str | None = None) -> str | bool | int | float | None:
    """Read a CSV cell or a JSON value.

    Args:
        value: The cell or the value.
        kind: One of `KINDS`.
        decimal: The decimal mark, if it is known.

    Returns:
        A value of that kind, or None if it is absent, as an empty cell or `N/A` is.

    Raises:
        ValueError: The value is not of that kind. The message gives the cause and the fix.
    """
    # Most cells are plain numbers, and `float` reads those much faster than the patterns below.
    if kind == "number" and isinstance(value, str) and decimal != ",":
        try:
            number = float(value)
        except ValueError:
            pass
        else:
            may_group_thousands = not decimal and value.rstrip()[-4:-3] == "."  # as in 1.234
            if isfinite(number) and "_" not in value and not may_group_thousands:
                return number

    if kind not in KINDS:
        raise ValueError(f"{kind!r} is not a kind of value. The kinds are {', '.join(KINDS)}.")
    if value is None:
        return None
    text = value.strip() if isinstance(value, str) else _json_scalar_as_text(value, kind)
    if kind == "text":
        if has_surrogate(text):
            raise ValueError(f"{quote(value)} holds half a character (a lone surrogate). Mend it at its source.")
        return text or None
    if text.lower() in _ABSENT:
        return None
    if kind == "boolean":
        return _boolean(text, original=value)
    if not isinstance(value, str):
        decimal = "."  # JSON has only this mark.
    exact = _exact_number(text, decimal)
    if kind == "integer":
        return _integer(exact, original=value)
    number = float(exact)
    if not isfinite(number):
        raise ValueError(f"{quote(value)} is too large to be a finite number.")
    return number


def proven_decimal(text: str) -> str | None:
    """Return the decimal mark that a cell proves: a comma for `73,96`, and None for `1,234` or `12`."""
    if "." not in text and "," not in text:
        return None
    readings = _readings(text.strip())
    if len(readings) != 1:
        return None
    [mark] = readings
    return mark if mark in text else None


def _json_scalar_as_text(value: object, kind: str) -> str:
    if not isinstance(value, int | float):
        what = "a list" if isinstance(value, list) else "an object"
        raise ValueError(f"The value is {what}, not a single {kind} value. Name a part of it with a dotted path.")
    if isinstance(value, float) and not isfinite(value):
        raise ValueError(f"{value} is not a finite number.")
    if isinstance(value, bool):
        return json.dumps(value)
    # This is how JSON writes a number, without the cost of an encoder.
    return str(value)


def _boolean(text: str, original: object) -> bool:
    word = text.lower()
    if word in _TRUE:
        return True
    if word in _FALSE:
        return False
    raise ValueError(f"{quote(original)} is not a boolean. Write true or false, yes or no, or 1 or 0.")


def _readings(text: str) -> dict[str, Decimal]:
    """Return what the text means under each decimal mark that makes it a number."""
    text = text.translate(_TO_PLAIN_CHARACTERS)
    # Accounts write a negative number as (12) or as 12-.
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]

    readings = {}
    for mark, pattern in _NUMBER_BY_DECIMAL_MARK.items():
        match = pattern.fullmatch(text)
        if match and mark not in match["whole"]:
            digits = "".join(filter(str.isdecimal, match["whole"]))
            readings[mark] = Decimal(f"{match['sign']}0{digits}.{match['fraction'] or ''}{match['exponent'] or ''}")

    # Nobody groups thousands before an exponent, so 1.234E+03 has one reading.
    if len(readings) == 2 and "e" in text.lower():
        by_written_mark = {mark: number for mark, number in readings.items() if mark in text}
        return by_written_mark or readings
    return readings


def _exact_number(text: str, decimal: str | None) -> Decimal:
    if text.isdecimal():
        # With no sign and no mark, there is only one reading.
        return Decimal(text)
    readings = _readings(text)
    if not readings:
        raise ValueError(f"{quote(text)} is not a finite number. Write digits only, with no unit, such as 73.96.")
    possible_mark = next(iter(readings))
    if decimal is None:
        if len(set(readings.values())) > 1:
            raise ValueError(
                f"{quote(text)} is ambiguous: its mark may start the decimals or group the thousands."
                ' Set `decimal: ","` or `decimal: "."` on the event type.'
            )
        return readings[possible_mark]
    if decimal not in readings:
        raise ValueError(
            f'{quote(text)} is not a number when the decimal mark is "{decimal}".'
            f' Set `decimal: "{possible_mark}"` on the event type, or correct the value.'
        )
    return readings[decimal]


def _integer(exact: Decimal, original: object) -> int:
    if not -(2**63) <= exact < 2**63:
        raise ValueError(f"{quote(original)} does not fit a 64-bit integer. If it is an id, declare the field as text.")
    if exact != int(exact):
        raise ValueError(f"{quote(original)} is not a whole number. Declare the field as number to keep fractions.")
    # From here on, a float cannot hold every whole number.
    if isinstance(original, float) and abs(original) >= 2**53:
        raise ValueError(f"{quote(original)} may have lost digits. Write it with no point or exponent.")
    return int(exact)

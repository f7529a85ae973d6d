"""Which texts each datatype allows, by the grammars of XML Schema 1.1, part 2.

Python's parsers, and so owlrl's and rdflib's, cannot tell: they refuse nanoseconds, 24:00:00 and the year 10000.
"""

import calendar
import re
from decimal import Decimal
from functools import cache
from math import inf
from xml.parsers import expat

from rightful.core.vocabulary import RDF, XSD

_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)"
_FLOAT = rf"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN"

_YEAR = r"(?P<year>-?([1-9][0-9]{3,}|0[0-9]{3}))"
_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_DAY = r"(?P<day>0[1-9]|[12][0-9]|3[01])"
_DATE = f"{_YEAR}-{_MONTH}-{_DAY}"
_TIME = r"(([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?|24:00:00(\.0+)?)"
_ZONE = r"(Z|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_LEAP_YEAR = "2000"

_NAME_START = (
    r"A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f\u2c00-\u2fef"
    r"\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME_PART = rf"{_NAME_START}\-.0-9\xb7\u0300-\u036f\u203f\u2040"
_LANGUAGE = r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*"
_WORD = r"[^ \t\n\r]+"
_SEXTET = r"([A-Za-z0-9+/] ?)"
_LAST_QUARTET = rf"({_SEXTET}{{3}}[A-Za-z0-9+/]|{_SEXTET}{{2}}[AEIMQUYcgkosw048] ?=|{_SEXTET}[AQgw] ?= ?=)"

_GRAMMARS = {
    XSD + "boolean": "true|false|1|0",
    XSD + "decimal": _DECIMAL,
    XSD + "double": _FLOAT,
    XSD + "float": _FLOAT,
    XSD + "dateTime": f"{_DATE}T{_TIME}{_ZONE}?",
    XSD + "dateTimeStamp": f"{_DATE}T{_TIME}{_ZONE}",
    XSD + "date": f"{_DATE}{_ZONE}?",
    XSD + "time": f"{_TIME}{_ZONE}?",
    XSD + "gYear": f"{_YEAR}{_ZONE}?",
    XSD + "gYearMonth": f"{_YEAR}-{_MONTH}{_ZONE}?",
    XSD + "gMonth": f"--{_MONTH}{_ZONE}?",
    XSD + "gMonthDay": f"--{_MONTH}-{_DAY}{_ZONE}?",
    XSD + "gDay": f"---{_DAY}{_ZONE}?",
    XSD + "hexBinary": "([0-9a-fA-F]{2})*",
    XSD + "base64Binary": f"(({_SEXTET}{{4}})*{_LAST_QUARTET})?",
    XSD + "normalizedString": r"[^\t\n\r]*",
    XSD + "token": f"({_WORD}( {_WORD})*)?",
    XSD + "language": _LANGUAGE,
    XSD + "NMTOKEN": f"[:{_NAME_PART}]+",
    XSD + "Name": f"[:{_NAME_START}][:{_NAME_PART}]*",
    XSD + "NCName": f"[{_NAME_START}][{_NAME_PART}]*",
    RDF + "PlainLiteral": f"(?s:.*)@({_LANGUAGE})?",
}
_BOUNDS_OF_INTEGERS: dict[str, tuple[float, float]] = {
    XSD + "integer": (-inf, inf),
    XSD + "positiveInteger": (1, inf),
    XSD + "nonNegativeInteger": (0, inf),
    XSD + "negativeInteger": (-inf, -1),
    XSD + "nonPositiveInteger": (-inf, 0),
    XSD + "long": (-(2**63), 2**63 - 1),
    XSD + "int": (-(2**31), 2**31 - 1),
    XSD + "short": (-(2**15), 2**15 - 1),
    XSD + "byte": (-(2**7), 2**7 - 1),
    XSD + "unsignedLong": (0, 2**64 - 1),
    XSD + "unsignedInt": (0, 2**32 - 1),
    XSD + "unsignedShort": (0, 2**16 - 1),
    XSD + "unsignedByte": (0, 2**8 - 1),
}


def is_lexical_form(text: str, datatype: str) -> bool:
    """Say whether a text is a way to write a value of a datatype. Any text is, if the datatype is not one of these."""
    if datatype in _BOUNDS_OF_INTEGERS:
        least, most = _BOUNDS_OF_INTEGERS[datatype]
        # `int` refuses a text of more than 4,300 digits.
        return bool(_INTEGER.fullmatch(text)) and least <= Decimal(text) <= most
    if datatype == RDF + "XMLLiteral":
        return _is_xml_content(text)
    if datatype not in _GRAMMARS:
        return True
    match = _pattern_of(datatype).fullmatch(text)
    return match is not None and _is_in_the_calendar(match.groupdict())


@cache
def _pattern_of(datatype: str) -> re.Pattern[str]:
    return re.compile(_GRAMMARS[datatype])


def _is_in_the_calendar(parts: dict[str, str]) -> bool:
    """Say whether the month has the day, if the parts of a text include both."""
    if "month" not in parts or "day" not in parts:
        return True
    # The calendar repeats every 400 years, on both sides of the year 0.
    year = int(parts.get("year", _LEAP_YEAR)[-4:]) % 400 + 400
    _, days = calendar.monthrange(year, int(parts["month"]))
    return int(parts["day"]) <= days


def _is_xml_content(text: str) -> bool:
    """Say whether a text could stand between two tags. It need not be one element."""
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(f"<content>{text}</content>", True)
    except expat.ExpatError:
        return False
    return True

"""Which literals are well formed, by XML Schema 1.1, and how they are ordered, by SPARQL. Both engines go by this."""

import json
import operator
import re
from decimal import Decimal

import pyoxigraph as ox

from rightful.core.vocabulary import RDF, XSD
from rightful.graph.shacl.shapes import Term

_UNBOUNDED = Decimal("Infinity")
INTEGER_RANGES: dict[str, tuple[int | Decimal, int | Decimal]] = {
    XSD + "integer": (-_UNBOUNDED, _UNBOUNDED),
    XSD + "positiveInteger": (1, _UNBOUNDED),
    XSD + "nonNegativeInteger": (0, _UNBOUNDED),
    XSD + "negativeInteger": (-_UNBOUNDED, -1),
    XSD + "nonPositiveInteger": (-_UNBOUNDED, 0),
    XSD + "long": (-(2**63), 2**63 - 1),
    XSD + "int": (-(2**31), 2**31 - 1),
    XSD + "short": (-(2**15), 2**15 - 1),
    XSD + "byte": (-(2**7), 2**7 - 1),
    XSD + "unsignedLong": (0, 2**64 - 1),
    XSD + "unsignedInt": (0, 2**32 - 1),
    XSD + "unsignedShort": (0, 2**16 - 1),
    XSD + "unsignedByte": (0, 2**8 - 1),
}
FLOATS = (XSD + "double", XSD + "float")
NUMBERS = {*INTEGER_RANGES, *FLOATS, XSD + "decimal"}

_DECIMAL = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)"
_FLOAT = rf"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN"
_YEAR = "-?([1-9][0-9]{3,}|0[0-9]{3})"
_LEAP_YEAR = "-?([1-9][0-9]{2,}|[0-9]{2})(0[48]|[2468][048]|[13579][26])|-?([1-9][0-9]*)?([02468][048]|[13579][26])00"
_MONTH = "(0[1-9]|1[0-2])"
_DAY_OF_ANY_YEAR = f"({_MONTH}-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DATE = f"({_YEAR}-{_DAY_OF_ANY_YEAR}|({_LEAP_YEAR})-02-29)"
_CLOCK = r"(([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?|24:00:00(\.0+)?)"
_ZONE = "(Z|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_SECONDS = r"[0-9]+(\.[0-9]+)?S"
_HOURS = f"T([0-9]+H([0-9]+M)?({_SECONDS})?|[0-9]+M({_SECONDS})?|{_SECONDS})"
_DAYS = f"([0-9]+D({_HOURS})?|{_HOURS})"
_MONTHS = "([0-9]+Y([0-9]+M)?|[0-9]+M)"
_BASE64 = "[A-Za-z0-9+/] ?"
_BASE64_END = f"({_BASE64}){{3}}[A-Za-z0-9+/]|({_BASE64}){{2}}[AEIMQUYcgkosw048] ?=|{_BASE64}[AQgw] ?= ?="
_NAME_START = (
    "A-Z_a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c-\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME_PART = _NAME_START + "0-9.\u00b7\u0300-\u036f\u203f-\u2040\\-"
_LOCAL_NAME = f"[{_NAME_START}][{_NAME_PART}]*"
_SPELLINGS = {
    "decimal": _DECIMAL,
    "double": _FLOAT,
    "float": _FLOAT,
    "boolean": "true|false|1|0",
    "dateTime": f"{_DATE}T{_CLOCK}{_ZONE}?",
    "dateTimeStamp": f"{_DATE}T{_CLOCK}{_ZONE}",
    "date": f"{_DATE}{_ZONE}?",
    "time": f"{_CLOCK}{_ZONE}?",
    "gYear": f"{_YEAR}{_ZONE}?",
    "gYearMonth": f"{_YEAR}-{_MONTH}{_ZONE}?",
    "gMonth": f"--{_MONTH}{_ZONE}?",
    "gMonthDay": f"--({_DAY_OF_ANY_YEAR}|02-29){_ZONE}?",
    "gDay": f"---(0[1-9]|[12][0-9]|3[01]){_ZONE}?",
    "duration": f"-?P({_MONTHS}{_DAYS}?|{_DAYS})",
    "yearMonthDuration": f"-?P{_MONTHS}",
    "dayTimeDuration": f"-?P{_DAYS}",
    "hexBinary": "([0-9a-fA-F]{2})*",
    "base64Binary": f"((({_BASE64}){{4}})*({_BASE64_END}))?",
    "normalizedString": r"[^\t\n\r]*",
    "token": r"([^\t\n\r ]+( [^\t\n\r ]+)*)?",
    "language": "[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*",
    "NMTOKEN": f"[:{_NAME_PART}]+",
    "Name": f"[:{_NAME_START}][:{_NAME_PART}]*",
    "QName": f"({_LOCAL_NAME}:)?{_LOCAL_NAME}",
    **dict.fromkeys(("NCName", "ID", "IDREF", "ENTITY"), _LOCAL_NAME),
}
LEXICAL_FORMS = {XSD + name: pattern for name, pattern in _SPELLINGS.items()}
"""How each datatype may be written, as a regular expression that Python and the fast engine read alike."""
LEXICAL_FORMS |= dict.fromkeys(INTEGER_RANGES, "[+-]?[0-9]+")

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BEYOND_ATTOSECONDS = re.compile(r"(?<=\.[0-9]{18})[0-9]+")


def is_well_formed(literal: ox.Literal) -> bool | None:
    """Say whether a literal's text is a value of its datatype, or return None if the datatype is not known here."""
    datatype = literal.datatype.value
    if datatype == RDF + "JSON":
        return _is_json(literal.value)
    if datatype not in LEXICAL_FORMS:
        return None
    if not re.fullmatch(LEXICAL_FORMS[datatype], literal.value):
        return False
    if datatype in INTEGER_RANGES:
        least, most = INTEGER_RANGES[datatype]
        return least <= Decimal(literal.value) <= most
    return True


def _is_json(text: str) -> bool:
    try:
        # JSON has no NaN or Infinity, and `int` refuses both.
        json.loads(text, parse_int=str, parse_constant=int)
    except (ValueError, RecursionError):
        return False
    return True


def is_ordered(left: Term, sign: str, right: Term) -> bool:
    """Say whether a comparison such as `<=` holds. It does not between terms that cannot be compared."""
    if not (isinstance(left, ox.Literal) and isinstance(right, ox.Literal)):
        return False
    if False in (is_well_formed(left), is_well_formed(right)):
        return False
    if left.datatype.value in NUMBERS and right.datatype.value in NUMBERS:
        # Oxigraph's numbers have a limited size.
        if left.datatype.value in FLOATS or right.datatype.value in FLOATS:
            return bool(_OPERATORS[sign](float(left.value), float(right.value)))
        return bool(_OPERATORS[sign](Decimal(left.value), Decimal(right.value)))
    first = _for_oxigraph(left)
    second = _for_oxigraph(right)
    # A term that has no order, such as a hexBinary, is not at most itself either.
    return bool(ox.Store().query(f"ASK {{ FILTER (isLiteral({first} < {second}) && {first} {sign} {second}) }}"))


def _for_oxigraph(literal: ox.Literal) -> ox.Literal:
    """Cut a time's fraction of a second to the 18 digits that Oxigraph reads."""
    if literal.datatype.value in (XSD + "dateTime", XSD + "dateTimeStamp", XSD + "time"):
        return ox.Literal(_BEYOND_ATTOSECONDS.sub("", literal.value), datatype=literal.datatype)
    return literal

"""What to write in place of a rule in SPARQL. A translation is only ever shown in an error, and never run."""

import keyword
import re

from rightful.gate.expressions.syntax import Mistake, parse

_TEXT = r""""[^"\\]*"|'[^'\\]*'"""
_TERM = rf"{_TEXT}|\?\w+|-?\d+(?:\.\d+)?|true|false"
_SIGN_OF_SPARQL = re.compile(r"(?<![\w)\]])[?$][A-Za-z_]|\bfield:\w|\b(?:FILTER|EXISTS|ASK)\b")
_USERS_TERM = re.compile(r"\b(?!(?:field|gate|core|prov|xsd):)[A-Za-z]\w*:\w")
_GROUP = re.compile(r"(?P<negated>NOT\s+)?(?:EXISTS\s*|ASK\s*)?\{(?P<body>[^{}]*)\}", re.IGNORECASE)
_TRIPLE = re.compile(rf"\s*(?P<subject>\?\w+)\s+field:(?P<field>\w+)\s+(?P<object>{_TERM})\s*\.?")
_FILTER = re.compile(r"\s*FILTER\s*\((?P<condition>.*)\)\s*\.?\s*", re.IGNORECASE | re.DOTALL)
_TOKEN = re.compile(rf"{_TEXT}|\?\w+|\d+(?:\.\d+)?|\w+|&&|\|\||[<>!]=|\s+|.")
_KEPT = re.compile(rf"{_TEXT}|\d+(?:\.\d+)?|[<>!]=|[-+*/<>()]")
_WORDS = {"&&": "and", "||": "or", "=": "==", "true": "True", "false": "False"}


class _NotSimple(Exception):
    """The rule is not of a form that is translated."""


def advice_on_sparql(text: str) -> Mistake | None:
    """Make the mistake for a text that does not parse, if it looks like SPARQL."""
    code = re.sub(_TEXT, "", text)
    if not _SIGN_OF_SPARQL.search(code):
        return None
    if _USERS_TERM.search(code):
        return Mistake(
            "this is SPARQL. To ask about a graph that you have loaded, use the key `ask`. See docs/gate/ask.md."
        )
    try:
        rule = _translate(text.strip())
        parse(rule)
    except (_NotSimple, Mistake):
        fix = "Write one such as `0 < args.amount <= order.total`. See docs/gate/rules.md."
    else:
        fix = f"Write: {rule}"
    return Mistake(f"this is SPARQL, and a rule is a Python expression. {fix}")


def _translate(text: str) -> str:
    group = _GROUP.fullmatch(text)
    if not group:
        return _condition(text, {})
    rule = _pattern(group["body"])
    if not group["negated"]:
        return rule
    if re.fullmatch(rf"[\w.]+ == (?:{_TEXT}|[\w.-]+)", rule):
        return rule.replace(" == ", " != ", 1)
    return f"not ({rule})"


def _pattern(body: str) -> str:
    """Translate some triples, and one filter after them."""
    places: dict[str, str] = {}
    conditions = []
    while triple := _TRIPLE.match(body):
        subject = _variable(triple["subject"], places, may_be_evidence=True)
        place = _member(subject, triple["field"])
        term = triple["object"]
        if term.startswith("?") and term not in places and not term.startswith("?arg_"):
            places[term] = place
        else:
            conditions.append(f"{place} == {_condition(term, places)}")
        body = body[triple.end() :]
    if found := _FILTER.fullmatch(body):
        condition = _condition(found["condition"], places)
        conditions.append(f"({condition})" if conditions and " or " in condition else condition)
    elif body.strip():
        raise _NotSimple
    rule = " and ".join(conditions)
    # A variable that nothing uses asks that its member exists, and that would be lost.
    if not all(place in rule for place in places.values()):
        raise _NotSimple
    return rule


def _condition(text: str, places: dict[str, str]) -> str:
    words = []
    for token in _TOKEN.findall(text):
        if token.startswith("?"):
            words.append(_variable(token, places))
        elif token in _WORDS:
            words.append(f" {_WORDS[token]} " if not token.isalpha() else _WORDS[token])
        elif token.isspace():
            words.append(" ")
        elif _KEPT.fullmatch(token):
            words.append(token)
        else:
            raise _NotSimple
    return _without_double_spaces(words)


def _without_double_spaces(words: list[str]) -> str:
    text = ""
    for word in words:
        text += word.lstrip(" ") if text.endswith(" ") else word
    return text.strip()


def _variable(variable: str, places: dict[str, str], *, may_be_evidence: bool = False) -> str:
    if variable in places:
        return places[variable]
    if variable.startswith("?arg_"):
        return _member("args", variable.removeprefix("?arg_"))
    if variable == "?call" and may_be_evidence:
        return "args"
    if variable == "?now" or may_be_evidence:
        return variable.removeprefix("?")
    raise _NotSimple


def _member(owner: str, name: str) -> str:
    if name.isidentifier() and not keyword.iskeyword(name):
        return f"{owner}.{name}"
    return f'{owner}["{name}"]'

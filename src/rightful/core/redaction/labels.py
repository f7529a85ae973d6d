"""Finds the values that a text labels as credentials: in settings, markup, source code and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rightful.core.redaction import names
from rightful.core.redaction.patterns import QUOTED, VALUE, Span, captured, compiled

_WINDOW = 300
"""How far from a name a value is read before it is known to be a credential. Without a bound, time is quadratic."""


class Layout(NamedTuple):
    """One way to write a value after its name."""

    after: str
    """What follows the name. Its last group is the value."""
    before: str = ""
    """What the text up to the end of the name must end in."""
    needs_password: bool = False
    """The layout is also that of ordinary text, so the value must look like a password."""
    by_word: bool = False
    """To a shell, the value's later words would be a command, so the spaces between them stay visible."""


_NAME = r"[\w.-]++"
_CLOSE = r"""(?:\\*+["'`])?\]?(?:\*\*|\[\d*+\])?[ \t]*+"""
_TYPE = r"(?:(?::|As)?[ \t]*+(?:Optional\[str\]|&?(?i:(?:secret)?str(?:ing)?|bytes))\??(?: \| None)?[ \t]*+(?==))?"
_ASSIGN = rf"{_CLOSE}{_TYPE}(?:=>|(?:[:?]|\|\|)=|<-|:\*\*|:(?![:=])|=(?!=))[ \t]*+"
_LINE_START = r"(?:\A|\n)[ \t]*+(?:- )?"
_PLAIN_LINE = r"""([^\s"'`|>&{\[$#](?:[^\s]|[ \t]++(?![#\s]|\Z))*+)"""

# The first layout that fits decides.
_LAYOUTS = (
    # Authorization: Token abc
    Layout(rf"""{_CLOSE}:[ \t]*+(?!f["'])([^\s"'\\][^\r\n"'\\]*+)""", before=r"(?i:authorization|cookie)"),
    # <password>abc</password>
    Layout(r"(?:\s[^<>]*+)?>\s*+(?:<!\[CDATA\[(.{1,256}?)\]\]>|([^<]++)</)", before=rf"<(?:\w++:)?{_NAME}"),
    # <property name="password">abc</property>
    Layout(r"""["']>\s*+([^<]++)</""", before=rf"""\b(?:name|key)=["']{_NAME}"""),
    # <name>password</name><value>abc</value>
    Layout(r"""(?:</[\w-]++|["'][^<>]*+)>\s*+<(?i:(?:\w++-)?value|string)>([^<]++)</"""),
    # A name and a value as two entries, in YAML, XML, HCL or JSON.
    Layout(rf"""\\?["']?(?:,| \{{)?\s*+\\?["']?\b(?i:value|default){_ASSIGN}{VALUE}"""),
    # A block of YAML: its lines are indented at least as far as its first.
    Layout(r":[ \t]++[|>][+-]?\r?\n(?=([ \t]++))(\1[^\n]*+(?:\n\1[^\n]*+)*+)"),
    Layout(rf"{_ASSIGN}(\$?\{{\{{[^{{}}\n]++\}}\}})(?!\S)"),
    # The rest of a line of YAML or INI.
    Layout(rf"(?::|[ \t]++=)[ \t]++(?!\S++ = |[bfru]?[\"']){_PLAIN_LINE}", before=_LINE_START + _NAME, by_word=True),
    # Server=db;Password=a b;
    Layout(r"""=([^\s"'{;][^"';\n=]*+)(?=;)""", before=r"=[^;\n=]*+; ?(?:Password|Pwd)", by_word=True),
    Layout(rf"{_ASSIGN}(?:[bfruNL@](?=[\"']))?(?:`([^`\s]++)`|{VALUE})"),
    # password == "abc", and a default after ||
    Layout(rf"{_CLOSE}(?:[=!]==?|\|\||\?\?)[ \t]*+{QUOTED}"),
    # --password abc, and the commands that set a variable without an equals sign.
    Layout(rf"[ \t]++(?!-){VALUE}", before=rf"(?:(?<![\w.-])-|(?:\b(?:setx|setenv|ENV|set -\w++)|#define) ++){_NAME}"),
    # put("password", "abc"), unless the second text is a sentence, as an error's message is.
    Layout(rf"""["'],\s*+(?!["'][A-Za-z]++ [a-z]){QUOTED}""", before=rf"""(?<![\s(\[,=])\(["']#?{_NAME}"""),
    Layout(rf"\({QUOTED}", before=r"\b(?:(?:set|with)\w++|PASSWORD)"),
    Layout(rf"\({QUOTED}\)", before=r"\.(?!get|read|load|fetch|has|find|delete)\w++", needs_password=True),
    # PASSWORD 'abc', in SQL.
    Layout(rf"[ \t]++(?='){QUOTED}", before=r"\b(?i:password|secret)"),
    # The password is abc123.
    Layout(rf"""(?: (?:is|was|to)\b:?)?[ \t]++(?!-)`?{VALUE}""", needs_password=True),
)

# What stands unquoted after a label, and is not a value: a call, a lookup, a type, or the start of a sentence.
_CODE = (
    r"(?:await|new) \w|[A-Z][a-z]++ = "
    r"|(?:[a-z_]++|PASSWORD|[A-Za-z_]++(?:\.[A-Za-z_]\w*+)++|(?:[A-Z]?[a-z]++|[A-Z]++){2,}+)[(\[](?!\d++\)|redacted)"
    r"|(?:self|this|os|process|config|settings|args|request|req|env|var|options)\.[A-Za-z_.]++(?![^\s,)])"
    r"|(?:(?i:str|string|int|bool|boolean|bytes)|SecretStr|None)(?![^\s,):;])|(?i:the|an?|your) \w|[({\[]\s*+$|\{[\"']"
)


def labelled_spans(text: str, lowered: str) -> Iterator[Span]:
    """Find the values of the names of credentials. `lowered` is the text in lower case, with the same length."""
    position = 0
    while cue := names.CUE.search(lowered, position):
        name, position = _name_around(text, cue.start())
        if not names.may_name_a_secret(name):
            continue
        spans = _value_after(text, name, position)
        if spans:
            position = spans[-1][1]
        yield from spans or _value_before(text, name, position)


def _name_around(text: str, cue: int) -> tuple[str, int]:
    """Give the name that holds a cue, and where it ends."""
    letters = compiled(r"(?:[\w-]|\.(?=\w))*+")
    rest = letters.match(text, cue)
    start = letters.match(text[max(0, cue - names.MAX_NAME) : cue + 1][::-1])
    assert rest and start
    name = start[0][:0:-1] + rest[0]
    # The one name that is often written as two words.
    if name.lower() == "key" and text[max(0, cue - 4) : cue].lower() == "api ":
        name = "api key"
    return name, rest.end()


def _value_after(text: str, name: str, end: int) -> list[Span]:
    for layout in _LAYOUTS:
        pattern = compiled(layout.after)
        match = pattern.match(text, end, end + _WINDOW)
        if match is None and text.find("<", end, end + _WINDOW) < 0 and text.startswith(">", end):
            # An element may hold a long key. No other element starts in the window, so nothing is read twice.
            match = pattern.match(text, end)
        if match is None or not _follows(layout.before, text, end - len(name), end):
            continue
        if not _is_secret(name, match, layout):
            return []
        start, stop = captured(pattern.match(text, end) or match)
        if layout.by_word:
            return [word.span() for word in compiled(r"\S++").finditer(text, start, stop)]
        return [(start, start + len(_trimmed(text, start, stop)))]
    return []


def _follows(before: str, text: str, start: int, end: int) -> bool:
    if not before:
        return True
    return bool(compiled(rf"(?:{before})\Z").search(text, max(0, start - names.MAX_NAME), end))


def _trimmed(text: str, start: int, stop: int) -> str:
    """Give a value without the punctuation of what is around it, unless quotes say that it belongs."""
    value = text[start:stop]
    if text[start - 1] in "\"'" or "{" in value:
        return value
    return value.rstrip().rstrip(",)}")


def _is_secret(name: str, match: re.Match[str], layout: Layout) -> bool:
    text = match.string
    start, stop = captured(match)
    value = _trimmed(text, start, stop)
    if layout.needs_password and not (names.looks_like_a_password(value) and names.sign_of(name) is not names.Sign.KEY):
        return False
    if name == "id-token" and value in ("read", "write"):  # A permission in GitHub's workflows.
        return False
    if text[start - 1] not in "\"'>":
        passes_a_variable = value == name.rpartition(".")[2] and (text[stop - 1] in ",)" or name.startswith("self."))
        if passes_a_variable or compiled(_CODE).match(text[start : stop + 3].partition("\n")[0]):
            return False
    return names.is_credential(name, value)


def _value_before(text: str, name: str, end: int) -> Iterator[Span]:
    """YAML that was written with its keys in another order has a pair's value above its name."""
    start = end - len(name)
    if "name: " not in text[max(0, start - 7) : start]:
        return
    pair = compiled(rf"""- value: {VALUE}\s++name: ["']?\Z""").search(text, max(0, start - _WINDOW), start)
    if pair and names.is_credential(name, pair[pair.lastindex or 0]):
        yield captured(pair)

"""Taking credentials out of what is stored, in time linear in its size.

A credential is known by the name that it goes under, or by its form. Within a text, what a shell would act on is
kept, so that a second command cannot pass for part of a password.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

HIDDEN = "[redacted]"
_NESTED = 3
"""How many times JSON is unpacked from a text that was itself in JSON."""
_NAME = re.compile(
    r"(?:(?:passw(?:or)?d|passphrase|passcode|secret|credential|cookie|authori[sz]ation"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing|ssh|subscription)key"
    r"|(?:access|api|auth|refresh)token)s?"
    r"|(?<!page)(?<!next)(?<!max)(?<!continuation)token|jwt|bearer|connectionstring|amzsignature|googsignature"
    r"|^(?:x|basic|proxy)?auth|^(?:db|smtp|ssh|user|admin|mysql|redis)?pass|.pwd|^(?:otp|totp|cvv|cvc))"
    r"(?:value|hash|confirm|confirmation|base|b|pem|json|header|string|data)?\d*$"
)
_FORMS = re.compile(
    r"(?<![\w-])(?P<a>(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-|whsec_|AIza|ya29\.)"
    r"[\w-]{16,}+|(?:hf|npm)_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16,}+|eyJ[\w-]{6,}+(?:\.[\w-]*+){2,4})"
    r"|\b(?i:bearer) ++(?P<b>[\w.~+/=-]{16,}+)"
    r"|\bBasic ++(?P<c>(?![a-z]++\b)[A-Za-z0-9+/]{16,}+=*+)"
    r"|://[^\s/:@?#\\\"']*+:(?P<d>[^\s/?#\\\"']+)@"
    r"|://(?P<e>[\w-]{20,}+)@"
    r"|[?&](?i:key|sig|signature)=(?P<f>[\w%+/=.~-]{16,}+)"
    r"|hooks\.slack\.com/services/(?P<g>[\w/]++)"
    r"|-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?P<h>(?s:(?!-----END).)*+)"
)
_LABEL = re.compile(
    r"(?<![\w.-])(?:(?P<name>[\w.-]++)(?:\\*+[\"'])?\]?[ \t]*+(?:=>|:=|[:=](?!=))[ \t]*+"
    r"|(?P<flag>--?[\w-]++)[ \t]++(?!-))"
)
_VALUE = re.compile(
    r"""\\++"(?P<a>(?:[^"\\\n]|\\++(?!"))*+)|"(?!\s)(?P<b>(?:[^"\\\n]|\\.)*+)"|'(?!\s)(?P<c>[^'\n]*+)'"""
    r"""|(?P<d>[^\s"'`;&|<>]++)"""
)
_LINE = re.compile(r"""(?P<a>[^\s"'\\][^\r\n"'\\]*+)""")
_HEADER = re.compile(r"(?i)(?:authorization|cookie)$")
_COMMANDS = (
    (
        re.compile(r"\bcurl\b"),
        re.compile(r"""(?<!\S)(?:-u|--user|--proxy-user)[ =]?["']?[^\s:"']*+:(?P<a>[^\s"']++)"""),
    ),
    (re.compile(r"\b(?:mysql\w{0,8}|mariadb)\b"), re.compile(r"""(?<!\S)-p["']?(?P<a>[^\s"']++)""")),
    (re.compile(r"\b(?:sshpass|login)\b"), re.compile(r"""(?<!\S)-p ?["']?(?P<a>[^\s"']++)""")),
    (re.compile(r"\bredis-cli\b"), re.compile(r"""(?<!\S)-a ["']?(?P<a>[^\s"']++)""")),
)
_INERT = re.compile(r"[^;&|<>$`()\n]+")
_REFERENCE = re.compile(r"\$\{?[A-Z_]+\}?")


def names_a_secret(name: object) -> bool:
    """In any case style. Only its end counts: `api_token` does, and `token_count` does not."""
    return isinstance(name, str) and bool(_NAME.search(re.sub(r"[^a-z0-9]", "", name[-64:].lower())))


def redacted(value: Any, nested: int = _NESTED) -> Any:
    """A copy of a JSON value, without its credentials."""
    if isinstance(value, Mapping):
        labelled = any(names_a_secret(value.get(label)) for label in ("name", "key", "Name", "Key"))
        members = {}
        for n, (key, each) in enumerate(value.items()):
            secret, shown = names_a_secret(key) or (labelled and key in ("value", "Value")), redacted(key, 0)
            members[key if shown == key else f"{shown} {n}"] = _whole(each) if secret else redacted(each, nested)
        return members
    if isinstance(value, list | tuple):
        return [_whole(each) if _announced(value, n) else redacted(each, nested) for n, each in enumerate(value)]
    return _text(value, nested) if isinstance(value, str) else value


def _whole(value: Any) -> Any:
    return value if value is None or isinstance(value, bool) else HIDDEN


def _announced(items: Any, n: int) -> bool:
    """Whether an item follows a flag such as `--password`, or is the value of a header that is given as a pair."""
    before = items[n - 1] if n else None
    if not (isinstance(before, str) and re.fullmatch(r"[\w-]+", before)) or str(items[n])[:2] == "--":
        return False
    if before in ("-u", "--user") and items[0] == "curl":
        return True
    return (before.startswith("-") or len(items) == 2) and names_a_secret(before)


def _text(text: str, nested: int) -> str:
    if nested and text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            if (hidden := redacted(held := json.loads(text), nested - 1)) != held:
                return json.dumps(hidden)
    parts, done = [], 0
    for start, end in sorted(_spans(text)):
        if end > done and not _REFERENCE.fullmatch(text, start, end):
            parts += [text[done:start], _INERT.sub(HIDDEN, text[max(start, done) : end])]
            done = end
    return "".join([*parts, text[done:]])


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in (_FORMS, *(flag for command, flag in _COMMANDS if command.search(text))):
        yield from (each.span(each.lastgroup or 0) for each in pattern.finditer(text))
    at = 0
    while label := _LABEL.search(text, at):
        name, at = label["name"] or label["flag"], label.end()
        if names_a_secret(name):
            header = _HEADER.search(name[-16:]) and ":" in label[0] and _LINE.match(text, at)
            if value := header or _VALUE.match(text, at):
                yield value.span(value.lastgroup or 0)
                at = value.end()


def hidden_in(value: Any, name: str = "") -> set[str]:
    """The names of the members, at any depth, from whose own values something was taken."""
    if isinstance(value, Mapping):
        return {found for key, each in value.items() for found in hidden_in(each, key)}
    if isinstance(value, list):
        return {found for each in value for found in hidden_in(each, name)}
    return {name} if isinstance(value, str) and HIDDEN in value else set()

"""The names under which a policy's `tools` knows resources, prompts and roots, such as `resource:docs://faq`.

Only an entry that begins with such a word names one, so `"*": allow` opens none of them. A URI is named in one
spelling, and one that a server might read as another place is refused.
"""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, unquote
from urllib.request import url2pathname

from rightful.core.redaction import redacted
from rightful.gate.clauses.patterns import may_ever_run
from rightful.gate.policy import Policy, ToolRule
from rightful.ledger.reasons import MAX_NAME

RESOURCE = "resource:"
PROMPT = "prompt:"
ROOT = "root:"
RESERVED = (RESOURCE, PROMPT, ROOT)

_URI = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?://(?P<host>[^/?#]*))?(?P<path>[^?#]*)(?P<rest>.*)")
_DOTS = re.compile(r"(^|[/\\:=])\.\.?($|[/\\?#&;])")
_UNESCAPED = "/:@!$&'()+,;=[]{}"
_MAX_URI = MAX_NAME // 2


class Place(NamedTuple):
    """A URI as the policy knows it."""

    name: str
    """Its one spelling, without a query or a fragment."""
    rest: str = ""
    """The query and the fragment."""
    path: str | None = None
    """For a `file:` URI, the path on this machine."""
    objection: str | None = None
    """Why it cannot be judged, if it cannot."""


def place_of(uri: str) -> Place:
    """Read a URI."""
    parts = _URI.fullmatch(uri)
    if parts is None or not uri.isprintable() or uri != uri.strip():
        return _refused("This is no URI. Give one with a scheme, and with no control character or space around it.")
    scheme = parts["scheme"].lower()
    host = parts["host"]
    # Some servers undo escapes twice.
    if _DOTS.search(unquote(unquote(uri))):
        return _refused("A URI with a part `.` or `..` may lead elsewhere. Give it without.")
    try:
        path = unquote(parts["path"], errors="strict")
        if host is not None:
            host = unquote(host, errors="strict")
    except UnicodeDecodeError:
        return _refused("This URI has escapes that are not UTF-8.")

    if scheme == "file":
        place = _file_at(host, path, rest=parts["rest"])
    else:
        if host and scheme in ("http", "https"):
            host = host.lower()
        start = "" if host is None else f"//{host}"
        place = Place(f"{scheme}:{quote(start + path, safe=_UNESCAPED)}", rest=parts["rest"])
    # A name is stored as it is, unlike an argument.
    # A password with a `?` or a `#` in it would be cut there, and no longer look like one.
    if redacted(place.name) != place.name or not redacted(uri).startswith(uri.removesuffix(place.rest)):
        return _refused("This URI holds something like a credential before its query. Leave that out.")
    if len(place.name) > _MAX_URI:
        return _refused(f"A URI may have {_MAX_URI:,} characters before its query.")
    return place


def _file_at(host: str | None, path: str, *, rest: str) -> Place:
    is_local = (host or "localhost").lower() == "localhost"
    if rest or not is_local or not path.startswith("/") or path.startswith("//") or "\\" in path:
        return _refused("Give a file as file:///PATH, with no host, query, fragment or backslash.")
    escaped = quote(posixpath.normpath(path), safe=_UNESCAPED)
    return Place(f"file://{escaped}", path=url2pathname(escaped))


def _refused(objection: str) -> Place:
    return Place("(refused)", objection=objection)


def names_any(policy: Policy, kind: str) -> bool:
    """Say whether a policy has an entry for any resource, any prompt or any root."""
    return any(name.startswith(kind) for name in policy.tools)


def may_name_under(policy: Policy, start: str) -> bool:
    """Say whether any entry may cover a name that begins with a kind and a server's prefix, as `root:files__` does."""
    for entry in policy.tools:
        fixed_start, star, _ = entry.partition("*")
        if entry.startswith(start) or (star and entry.startswith(RESERVED) and start.startswith(fixed_start)):
            return True
    return False


def is_named(policy: Policy, name: str) -> bool:
    """Say whether a policy has an entry of its own kind for a resource, a prompt or a root."""
    return name in policy.tools or any(rule.name.startswith(RESERVED) for rule in policy.patterns_for(name))


def objection_if_unnamed(policy: Policy, name: str) -> str | None:
    """Give the reason to deny a resource, a prompt or a root that only patterns for tools cover."""
    if is_named(policy, name):
        return None
    return f"The policy does not name {name}."


def may_be_used(rule: ToolRule | None) -> bool:
    """Say whether an entry lets any call through, so that what it covers belongs in a list."""
    return rule is not None and may_ever_run(rule)


def is_freely_allowed(policy: Policy, name: str) -> bool:
    """Say whether a resource or a prompt is allowed on no terms but a pinned definition."""
    rule = policy.rule_for(name)
    if rule is None or not is_named(policy, name):
        return False
    return rule == ToolRule(name=rule.name, mode="allow", definition=rule.definition)


def pattern_for(template: str) -> str:
    """Write a URI template as the pattern that covers its URIs, whose names have no query or fragment."""
    return re.sub(r"\{[^}]*\}", "*", _before_query(template))


def holds_credential(template: str) -> bool:
    """Say whether a URI template has a credential before its query, for which each of its URIs is refused."""
    before_query = _before_query(template)
    return bool(redacted(before_query) != before_query)


def _before_query(template: str) -> str:
    return re.sub(r"\{[?&#].*|[?#].*", "", template)

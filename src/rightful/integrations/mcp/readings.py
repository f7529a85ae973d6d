"""The call by which the gate knows the reading of a resource.

A call's name is stored as it is. So it holds no secret, and yet every term that covers the URI must cover that name.
"""

from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from rightful.core.redaction import redacted
from rightful.gate.clauses.order import OrderKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.hiding import Hiding
from rightful.gate.policy import Policy
from rightful.gate.tool_names import covers
from rightful.integrations.mcp import names
from rightful.integrations.mcp.connection import Json
from rightful.integrations.mcp.judge import Call
from rightful.integrations.mcp.upstream import Upstream

_TWO_ENTRIES = "One entry restricts this URI, and another its query. The policy needs one entry for both."
_TOLD_APART = (
    "This URI holds a secret, so it is recorded under its entry's name, which other terms of the policy treat"
    " differently. The policy needs one entry, and one pattern in `from`, `after` and `not-after`, for such URIs."
)


def reading_of(policy: Policy, upstream: Upstream, uri: str, *, variables: Mapping[str, object]) -> Call:
    """Describe the reading of a URI. Its arguments are `uri`, a file's `path`, and its template's `variables`."""
    place = names.place_of(uri)
    exact_name, conflict = _exact_name(policy, names.RESOURCE + upstream.prefix + place.name, query=place.rest)
    barred = place.objection or conflict or names.objection_if_unnamed(policy, exact_name)

    name = _name_to_store(policy, exact_name)
    if not _are_treated_alike(policy, name, exact_name):
        barred = barred or _TOLD_APART
    if barred:
        barred = barred.replace(exact_name, name)

    rule = policy.rule_for(exact_name)
    arguments: Json = {}
    # The server names the variables, so they must not pass for paths.
    if not (rule and rule.keys_of(PatternKeys).paths):
        arguments.update(variables)
    if place.path:
        arguments["path"] = place.path
    return Call(name, with_uri(arguments, uri, hiding=Hiding(policy, name)), upstream, barred=barred)


def with_uri(arguments: Json, uri: str, *, hiding: Hiding) -> Json:
    """Add `uri` to some arguments. Its escapes are undone if they would keep a secret in it from being hidden."""
    readable = unquote(hiding.arguments(arguments | {"uri": uri})["uri"])
    if hiding.arguments(arguments | {"uri": readable})["uri"] != readable:
        uri = unquote(uri)
    return arguments | {"uri": uri}


def _exact_name(policy: Policy, bare: str, *, query: str) -> tuple[str, str | None]:
    """Name a URI with its query only if an entry is about that query. Give also the reason to deny it, if any.

    An entry for a query on many URIs, such as `docs://*?page=*`, does not lift the terms of one of them.
    """
    full = bare + query
    on_query = [entry for entry in policy.tools if ("?" in entry or "#" in entry) and covers(entry, full)]
    if not query or not on_query:
        return bare, None
    is_for_this_uri = any(entry.startswith((f"{bare}?", f"{bare}#")) for entry in on_query)
    sheds_an_entry = any(covers(entry, bare) and not covers(entry, full) for entry in policy.tools)
    if is_for_this_uri or not sheds_an_entry or names.is_freely_allowed(policy, bare):
        return full, None
    if names.is_freely_allowed(policy, full):
        return bare, None
    return full, _TWO_ENTRIES


def _name_to_store(policy: Policy, exact_name: str) -> str:
    """Give the name itself, or else that of its entry if it may hold a secret."""
    if exact_name in policy.tools:
        return exact_name
    patterns = [rule for rule in policy.patterns_for(exact_name) if rule.name.startswith(names.RESOURCE)]
    for pattern in patterns:
        if Hiding(policy, pattern.name).has_secret_arguments:
            return pattern.name
    if patterns and any(redacted(spelling) != spelling for spelling in (exact_name, unquote(exact_name))):
        return (policy.rule_for(exact_name) or patterns[0]).name
    return exact_name


def _are_treated_alike(policy: Policy, first: str, second: str) -> bool:
    if policy.rule_for(first) != policy.rule_for(second):
        return False
    return all(covers(pattern, first) == covers(pattern, second) for pattern in _patterns_in_terms(policy))


def _patterns_in_terms(policy: Policy) -> Iterator[str]:
    for kind in policy.evidence.values():
        yield from kind.tools
    for rule in policy.tools.values():
        order = rule.keys_of(OrderKeys)
        yield from order.after
        yield from order.not_after

"""A resolution in words. The words lie outside R_id, and are checked against the core so that they hide nothing."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rightful.contracts.artifacts import LINE

STATES = (
    *("Closed", "Missing", "Gap", "Evidence-Insufficient", "Conflict", "Ambiguous", "Search-Incomplete"),
    *("Scope-Mismatch", "Policy-Conflict"),
)
_REFERENCE = re.compile(rf"{LINE.pattern}@[\w.+-]*[\w-]")
_CODE = re.compile(r"\b[A-Z]{3,}(?:_[A-Z]+)*\b")
CODES = {
    "SCHEMA_INVALID": "it is not a well-formed artifact",
    "PROVENANCE_MISSING": "it names no producer",
    "DIGEST_MISMATCH": "its bytes are not those of that version",
    "NOT_FOUND": "it is not in the catalogue",
    "REVOKED": "it was revoked",
    "REJECTED": "its review refused it",
    "SCOPE_MISMATCH": "it is published for another task or namespace",
    "EFFECT_MISMATCH": "its actions or effects do not fit the task",
    "EVIDENCE_INSUFFICIENT": "it lacks independent evidence",
    "QUARANTINED": "it has not been reviewed",
    "SUPERSEDED_BY_APPLICABLE_POLICY": "another policy takes precedence",
    "VERSION_INCOMPATIBLE": "it is outside a required range",
    "CONFLICTS_WITH_SELECTED": "it conflicts with what was selected",
    "OTHER_PROVIDER_SELECTED": "another line meets the need",
    "NEWER_VERSION_SELECTED": "a newer version fits",
    "DEPRECATED_OR_PRERELEASE": "a settled version fits",
    "DEPENDENCIES_INCOMPATIBLE": "what it needs cannot be had with the rest",
    "NOT_REQUIRED": "nothing selected needs it",
}


def _rule(rule: Mapping[str, Any]) -> str:
    names = rule.get("names", [])
    match rule["rule"]:
        case "exclusion":
            return f"{names[0]} and {names[1]} exclude each other."
        case "one-version":
            return f"Only one version of {names[0]} can be selected."
        case "no-cycle":
            return "Dependencies may not form a cycle."
        case "forbidden":
            return f"The task's action {names[0]} is forbidden by {names[1] if names[1:] else 'its own exclusions'}."
    verb = {"governed-by": "is governed by", "constrained-by": "is constrained by", "evaluated-by": "is evaluated by"}
    relation = verb.get(rule["rule"], rule["rule"].replace("-", " "))
    dead = "" if rule["options"] else ", which nothing verified meets"
    return f"{rule['of'] or 'The task'} {relation} {rule['target']} {rule['versions']}{dead}."


def narrate(core: Mapping[str, Any]) -> str:
    return "\n".join(_lines(core))


def _lines(core: Mapping[str, Any]) -> Iterator[str]:
    yield f"{core['state']}: {' '.join(core['task']['id'].split())}"
    if bound := core["exhausted"]:
        yield f"The search stopped at its bound on {bound}, {core['bounds'][bound]}. Raise it under `bounds`."
    if core["tie"]:
        yield f"Nothing ranks {' against '.join(core['tie'])}. Name the line that comes first under `prefer`."
    if core["conflict"]:
        yield "These cannot all hold:"
        yield from (f"  {_rule(rule)}" for rule in core["conflict"])
    yield from (f"{gap['kind']} gap: {gap['target']} {gap['versions']}" for gap in core["gaps"])
    yield from (f"selected  {each['id']}" for each in core["selected"])
    yield from (
        f"rejected  {' '.join(each['id'].split())}  {each['code']}: {CODES[each['code']]}" for each in core["rejected"]
    )


def divergences(core: Mapping[str, Any], text: str) -> list[str]:
    """How a text departs from a core. It may be in any language, so long as it keeps the state, the references and
    the reason codes: the state first, and each rejected version on a line with its code."""
    if text == narrate(core):  # It quotes the task's name, which may itself read like a verdict.
        return []
    state = re.search("|".join(rf"(?<![\w-]){name}(?![\w-])" for name in STATES), text)
    found = [] if state and state[0] == core["state"] else [f"it does not open with the state, {core['state']}"]
    said = {
        (reference[0], code)
        for line in text.splitlines()
        for reference in _REFERENCE.finditer(line)
        for code in [word for word in _CODE.findall(_REFERENCE.sub("", line)) if word in CODES] or [""]
    }
    true = {(each["id"], each["code"]) for each in core["rejected"] if _REFERENCE.fullmatch(each["id"])}
    true |= {(each["id"], "") for each in core["selected"]}
    found += [f"it omits {name} {code}".rstrip() for name, code in sorted(true - said)]
    # A version may be named without a verdict only where the core itself argues from it.
    unverdicted = {(m[0], "") for m in _REFERENCE.finditer(str([core["conflict"], core["tie"], core["task"]["id"]]))}
    malformed = {(m[0], each["code"]) for each in core["rejected"] for m in _REFERENCE.finditer(each["id"])}
    found += [
        f"the core does not say {name} {code or 'was selected'}"
        for name, code in sorted(said - true - unverdicted - malformed)
    ]
    return found

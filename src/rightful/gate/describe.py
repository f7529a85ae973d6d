"""A policy in words, for the agent that it governs: what each call needs, and how to get it."""

from collections.abc import Iterator

from rightful.core.times import show_duration
from rightful.gate.patterns import hint
from rightful.gate.policy import PRINCIPAL, Limit, Need, Policy, ToolRule

_OTHERWISE = {"deny": "", "ask": " Otherwise a person is asked."}


def terms_by_tool(policy: Policy) -> dict[str, list[str]]:
    """Sentences on each tool that is not denied."""
    tools = ((name, tool) for name, tool in policy.tools.items() if tool.mode != "deny" or _partly(tool))
    return {name: [*_patterns(tool), *_grounds(policy, tool), *_standing(tool)] for name, tool in tools}


def describe_policy(policy: Policy) -> str:
    lines = ["Each tool call is checked before it runs. A denial says what is missing: get that, then call again."]
    if policy.shadow:
        lines.append("The gate is in shadow: it records its decisions and does not enforce them.")
    for name, sentences in terms_by_tool(policy).items():
        tool = policy.tools[name]
        mode = "a person must approve each call" if tool.mode == "ask" and not _partly(tool) else "allowed"
        lines.append(f"{name}: {mode}{', on these terms:' if sentences else '.'}")
        lines += [f"- {' '.join(each.split())}" for each in sentences]
    return "\n".join([*lines, "Any other tool is denied."])


def _partly(tool: ToolRule) -> bool:
    """Whether its patterns let some calls through, whatever its mode."""
    rules = [each for each in (tool.commands, tool.paths) if each]
    return bool(rules) and all(each.allow for each in rules)


def _patterns(tool: ToolRule) -> Iterator[str]:
    for what, rule in (("commands", tool.commands), ("paths", tool.paths)):
        if rule and rule.deny:
            yield f"These {what} are denied: {', '.join(rule.deny)}."
    if _partly(tool) and tool.mode != "allow":
        rest = "A person must approve any other call." if tool.mode == "ask" else "Any other call is denied."
        yield f"{hint(tool.commands, tool.paths).strip()} {rest}"


def _need(policy: Policy, need: Need) -> str:
    kind = policy.evidence[need.name]
    sources = " or ".join("what the person says" if each == PRINCIPAL else each for each in policy.sources(need.name))
    which = f" whose {kind.key} is this call's {need.argument}" if need.argument else ""
    fresh = f" It lasts {show_duration(kind.fresh_for)}." if kind.fresh_for else ""
    return f"It needs evidence of {need.name}{which}: first get it from {sources}.{fresh}"


def _limit(tool: ToolRule, limit: Limit) -> str:
    most = f"{limit.max:.15g}"
    what = f"The total of {limit.sum} is at most {most}" if limit.sum else f"The number of calls is at most {most}"
    span = f" in {show_duration(limit.within)}" if limit.within else ""
    scope = "" if limit.per == "all" else f" for each {tool.entity if limit.per == 'entity' else limit.per}"
    return f"{what}{span}{scope}.{_OTHERWISE[limit.otherwise]}"


def _grounds(policy: Policy, tool: ToolRule) -> Iterator[str]:
    yield from (f"Call {name} first." for name in tool.after)
    yield from (f"It may not follow {name} in one conversation." for name in tool.not_after)
    yield from (_need(policy, need) for need in tool.needs.values())
    for name in tool.sees:
        yield f"Its rules also read any evidence of {name}, from {' or '.join(policy.evidence[name].tools)}."
    for name, rule in tool.rules.items():
        yield f"{name}: {rule.says or f'It needs `{rule.require}`.'}{_OTHERWISE[rule.otherwise]}"
    yield from (_limit(tool, limit) for limit in tool.limits.values())
    if tool.emitted:
        action = f"{tool.emitted.purpose} must have emitted {tool.emitted.action} for this {tool.entity}"
        yield f"{action}, with the same arguments and on grounds that still hold. Each emission is good for one call."


def _standing(tool: ToolRule) -> Iterator[str]:
    if tool.key:
        yield f"Give {tool.key} as an idempotency key. The same key never runs twice."
    if tool.once:
        yield "The same arguments never run twice."
    if tool.contract:
        yield f"The contract {tool.contract.id} must permit it, with a valid binding in {tool.contract.environment}."
    if tool.contract or tool.authority:
        resource = tool.resource.replace("{entity}", f"<{tool.entity}>" if tool.entity else tool.name)
        yield f"You must hold the authority to {tool.action or tool.name} on {resource}."
    if tool.context:
        yield f"It must carry out a current decision of {tool.context.branch} on {tool.context.topic}."
    if tool.accept:
        yield f"Its result counts only if `{tool.accept}`."

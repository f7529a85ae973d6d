"""The lint's checks on the arguments that an `ask` reads. They need the tools' schemas."""

from collections.abc import Iterator

from rightful.gate.authoring.lint.findings import LintFinding, finding
from rightful.gate.authoring.lint.survey import Survey
from rightful.gate.clauses.rules import conditions_of

_TERMS = frozenset({"string", "number", "boolean"})


def arguments_that_cannot_be_bound(survey: Survey) -> Iterator[LintFinding]:
    """Find an argument that may be left out, or that is never one text, number or boolean."""
    for tool in survey.tools:
        if tool.definition is None:
            continue
        outline = tool.outlines["args"]
        # A catalogue gives a list of arguments in place of a schema, and so has no `required`.
        knows_required = not isinstance(tool.definition.whole.get("arguments"), list)
        for condition in conditions_of(tool.rule, survey.policy):
            for name in condition.ask.arguments if condition.ask else ():
                types = outline.member(name).types
                if types is not None and types.isdisjoint(_TERMS):
                    problem = f"The argument {name} of {tool.name} is no single value, so ?arg_{name} always denies."
                    fix = "Ask about an argument that is a text, a number or a boolean."
                    yield finding("wrong-type", condition, "ask", problem=problem, fix=fix)
                elif knows_required and outline.declares(name) and not outline.requires(name):
                    problem = f"{tool.name} may be called without {name}, and {condition.name} then denies."
                    yield finding("optional-argument", condition, "ask", problem=problem, fix="Make it required.")

"""The lint's checks on arguments, members and types. They need the tools' schemas."""

import ast
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rightful.core.errors import suggest
from rightful.gate.authoring.lint.findings import Code, LintFinding, finding
from rightful.gate.authoring.lint.nodes import NOT_LITERAL, Access, Nodes, comparisons_in, literal_of, spelling_of
from rightful.gate.authoring.lint.survey import Survey, Tool, output_of
from rightful.gate.authoring.lint.truth import exact
from rightful.gate.clauses.limits import LimitKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.expressions import Expression, Template
from rightful.gate.expressions.spelling import canonical, place
from rightful.gate.expressions.syntax import offset_of
from rightful.gate.patterns.commands import Commands
from rightful.gate.patterns.paths import Paths
from rightful.gate.schemas import fit
from rightful.gate.schemas.objections import TYPES_IN_WORDS
from rightful.gate.schemas.outlines import Outline
from rightful.gate.tool_names import is_pattern


def _arguments_of(tool: Tool) -> Outline:
    return tool.outlines.get("args") or Outline()


def unknown_arguments(survey: Survey) -> Iterator[LintFinding]:
    """Find the arguments that the policy names and a tool lacks."""
    policy = survey.policy
    for tool in survey.tools:
        names = _arguments_of(tool).members
        if names is None:
            continue
        for owner, key, name, _ in fit.lacked_arguments(policy, tool.name, names.__contains__):
            fix = fit.advice_on(name, names=names, is_under_pattern=is_pattern(tool.rule.name))
            yield finding("unknown-argument", owner, key, problem=f"{tool.name} has no argument {name!r}.", fix=fix)


def arguments_that_no_tool_has(survey: Survey) -> Iterator[LintFinding]:
    """Find what an entry only looks for, and none of its tools has. A gate cannot tell, since it meets them singly."""
    for rule in survey.policy.tools.values():
        names = Outline.any_of(map(_arguments_of, survey.tools_under(rule))).members
        if names is None:
            continue
        for owner, key, name, is_optional in fit.named_arguments(survey.policy, rule):
            if is_pattern(rule.name) and is_optional and name not in names:
                problem = f"No tool under {rule.name!r} has an argument {name!r}."
                yield finding(
                    "unknown-argument", owner, key, problem=problem, fix=f"{suggest(name, names)} Or remove it."
                )
        paths = rule.keys_of(PatternKeys).paths
        usual = (*Paths().arguments, (rule.keys_of(PatternKeys).commands or Commands()).argument)
        if paths and paths.arguments == Paths().arguments and names.isdisjoint(usual):
            problem = f"{rule.name} has none of the arguments that `paths` reads by default."
            yield finding(
                "unknown-argument", paths, problem=problem, fix="List those that are paths under `arguments`."
            )


def keys_that_do_not_fit(survey: Survey) -> Iterator[LintFinding]:
    """Find a kind's `key` that a source cannot give, and a limit's `sum` that is no number."""
    for kind in survey.policy.evidence.values():
        for source in (definition for name in kind.tools for definition in survey.defined_as(name)):
            names = Outline.any_of([Outline.of(source.schema), output_of(source)]).members
            if kind.key and names is not None and kind.key not in names:
                problem = f"{kind.key!r} is neither an argument of {source.name} nor a member of its result."
                fix = suggest(kind.key, names) or "Remove the key."
                yield finding("unknown-member", kind, "key", problem=problem, fix=fix)
    for tool in survey.tools:
        for limit in tool.rule.keys_of(LimitKeys).limits.values():
            types = _arguments_of(tool).member(limit.sum).types if limit.sum else None
            if types is not None and "number" not in types:
                problem = f"The argument {limit.sum} of {tool.name} is {_in_words(types)}, so it cannot be added up."
                yield finding("wrong-type", limit, "sum", problem=problem, fix="Name an argument that is a number.")


def expressions_that_do_not_fit(survey: Survey) -> Iterator[LintFinding]:
    """Find where an expression is at odds with the schemas of what it reads."""
    for tool in survey.tools:
        written = fit.written_expressions(survey.policy, tool.rule)
        rules = [text for _, _, text in written if isinstance(text, Expression)]
        # One rule may ask for an argument, on which the others then rely.
        sought = {spelling_of(access) for access in Nodes(rules, {}).accesses if access.is_sought}
        for one in written:
            if isinstance(one.text, Template):
                for expression in one.text.expressions:
                    yield from _Review(tool, one, expression).unknown_members()
            else:
                review = _Review(tool, one, one.text)
                yield from review.unknown_members()
                yield from review.optional_arguments(sought)
                yield from review.comparisons()


class _Side(NamedTuple):
    """One side of a comparison."""

    text: str
    outline: Outline
    literal: Any

    @property
    def types(self) -> frozenset[str]:
        """Its types, if they are known. Anything may be compared with None, so that is left out."""
        return (self.outline.types or frozenset()) - {"null"}


class _Review:
    """One expression, as it is worked out for one tool."""

    def __init__(self, tool: Tool, written: fit.Written, expression: Expression) -> None:
        self._tool = tool
        self._written = written
        self._expression = expression
        self._nodes = Nodes([expression], tool.outlines)

    def _finding(self, code: Code, node: ast.expr, *, problem: str, fix: str) -> LintFinding:
        owner, key, _ = self._written
        offset = offset_of(node, self._expression)
        position = owner.written_in.position((*owner.written_at, key), self._expression, offset)
        return finding(code, owner, key, problem=problem, fix=fix, line=position.line if position else None)

    def unknown_members(self) -> Iterator[LintFinding]:
        for access in self._nodes.accesses:
            outline = self._nodes.outline_of(access.owner)
            owner = place(access.owner)
            if outline.members is not None and access.member not in outline.members:
                yield from self._unknown_member(access, outline.members)
            elif outline.types is not None and "object" not in outline.types and not access.is_sought:
                problem = f"{owner} is {_in_words(outline.types)}, so it has no member {access.member!r}."
                fix = "Go through its items with `for`." if "array" in outline.types else f"Read {owner} itself."
                yield self._finding("wrong-type", access.node, problem=problem, fix=fix)

    def _unknown_member(self, access: Access, names: frozenset[str]) -> Iterator[LintFinding]:
        # `unknown_arguments` has those at the top.
        if canonical(access.owner) == "args":
            return
        # `in` may also be looking in a text or a list.
        if access.is_sought and (self._nodes.outline_of(access.owner).types or set()) - {"object", "null"}:
            return
        code: Code = "unknown-argument" if self._nodes.is_argument(access.owner) else "unknown-member"
        problem = f"By its schema, {place(access.owner)} has no member {access.member!r}."
        fix = f"{suggest(access.member, names)} It has {', '.join(sorted(names)) or 'none'}."
        yield self._finding(code, access.node, problem=problem, fix=fix)

    def optional_arguments(self, sought: set[str]) -> Iterator[LintFinding]:
        # A catalogue gives a list of arguments in place of a schema, and so has no `required`.
        if self._tool.definition is None or isinstance(self._tool.definition.whole.get("arguments"), list):
            return
        for access in self._nodes.accesses:
            outline = self._nodes.outline_of(access.owner)
            is_optional = outline.declares(access.member) and not outline.requires(access.member)
            if is_optional and self._nodes.is_argument(access.owner) and spelling_of(access) not in sought:
                member = json.dumps(access.member)
                owner = place(access.owner)
                problem = f"{self._tool.name} may be called without {spelling_of(access)}, and this is then unknown."
                fix = f"Write {owner}.get({member}, DEFAULT), or first test {member} in {owner}."
                yield self._finding("optional-argument", access.node, problem=problem, fix=fix)

    def comparisons(self) -> Iterator[LintFinding]:
        assert self._expression.tree is not None
        for node in ast.walk(self._expression.tree):
            if not isinstance(node, ast.Compare):
                continue
            for left, sign, right in comparisons_in(node):
                if isinstance(sign, ast.In | ast.NotIn):
                    yield from self._membership(left, right)
                else:
                    is_equality = isinstance(sign, ast.Eq | ast.NotEq)
                    yield from self._compared(self._side(left), self._side(right), at=left, is_equality=is_equality)

    def _side(self, node: ast.expr) -> _Side:
        literal = literal_of(node)
        # A set or a tuple is no JSON list, so only scalars are judged.
        if literal is NOT_LITERAL or isinstance(literal, list):
            return _Side(place(node), self._nodes.outline_of(node), NOT_LITERAL)
        return _Side(place(node), Outline([{"const": literal}]), literal)

    def _membership(self, item: ast.expr, container: ast.expr) -> Iterator[LintFinding]:
        if isinstance(container, ast.List | ast.Tuple | ast.Set):
            others = [self._side(choice) for choice in container.elts]
        else:
            others = [_Side(f"an item of {place(container)}", self._nodes.outline_of(container).item(), NOT_LITERAL)]
        for other in others:
            yield from self._compared(self._side(item), other, at=item, is_equality=True)

    def _compared(self, left: _Side, right: _Side, *, at: ast.expr, is_equality: bool) -> Iterator[LintFinding]:
        if left.types and right.types and left.types.isdisjoint(right.types):
            problem = f"{left.text} is {_in_words(left.types)} and {right.text} is {_in_words(right.types)}."
            fix = "Unlike types cannot be compared, so this denies. Mend the quotes, or read a text with number(...)."
            yield self._finding("wrong-type", at, problem=problem, fix=fix)
            return
        for subject, other in ((left, right), (right, left)):
            choices = subject.outline.choices
            if not is_equality or choices is None or subject.literal is not NOT_LITERAL:
                continue
            if other.literal not in (NOT_LITERAL, None, *map(exact, choices)):
                listed = ", ".join(json.dumps(choice, ensure_ascii=False, default=float) for choice in choices)
                hint = suggest(str(other.literal), [choice for choice in choices if isinstance(choice, str)])
                problem = f"By its schema, {subject.text} is never {other.text}."
                yield self._finding("not-a-choice", at, problem=problem, fix=f"{hint} It is one of {listed}.")


def _in_words(types: frozenset[str]) -> str:
    return " or ".join(TYPES_IN_WORDS[name] for name in sorted(types))

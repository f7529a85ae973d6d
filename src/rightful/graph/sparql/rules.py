"""Users' rules: SPARQL expressions, which may hold graph patterns.

A rule that has passed `Rule.check` gives the same answer on the same frame, makes no request, and cannot reach outside
its own brackets. Its text is read as tokens once, and each answer about it is kept.
"""

import re
from collections.abc import Iterator
from functools import cached_property

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES
from rightful.graph.sparql import syntax
from rightful.graph.sparql.metering import Meter, metered
from rightful.graph.sparql.rule_limits import check_structure, check_text
from rightful.graph.sparql.syntax import Edit, Kind, Token

_AGGREGATE_FUNCTIONS = ("COUNT", "SUM", "AVG", "MIN", "MAX", "STDEV")
_ALLOW_FOR_ABSENCE = ("BOUND", "COALESCE")
_WORD_PROCESSOR_MARKS = "\u00a0\u2018\u2019\u201c\u201d"
_PREFIX = re.compile(r"(?<![\w:?$])((?:[^\W\d][\w-]{0,64}+)?):")


def variable_name(name: str) -> str:
    """Return the variable that stands for a declared name: `nozzle_temp` for `nozzle-temp`."""
    return name.replace("-", "_")


class Rule(str):
    """A rule's text. A text in braces is a graph pattern, and is true when the pattern matches."""

    @cached_property
    def expression(self) -> str:
        """The rule as a SPARQL expression: a bare pattern gets EXISTS before it."""
        if self.lstrip().startswith("{"):
            return f"EXISTS {self}"
        return str(self)

    @cached_property
    def _tokens(self) -> list[Token]:
        return list(syntax.tokenize_rule(self.expression))

    @cached_property
    def sparql(self) -> str:
        """The expression with its fractions and divisions in doubles. Oxigraph's decimals fail on `1 / 3 * 0.5`."""
        return syntax.edited(self.expression, _edits_to_doubles(self._tokens))

    @cached_property
    def has_pattern(self) -> bool:
        """Whether it holds a graph pattern."""
        return any(token.text == "{" for token in self._tokens)

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names of all its variables."""
        return syntax.variables(self._tokens)

    @cached_property
    def own_variables(self) -> frozenset[str]:
        """The variables that its patterns bind: in a triple, after AS, or by VALUES."""
        return syntax.pattern_variables(self._tokens)

    @cached_property
    def unguarded(self) -> frozenset[str]:
        """The variables that it reads without allowing for their absence, by BOUND or COALESCE."""
        guarded = set()
        for function, content in syntax.parentheses(syntax.nest(self._tokens)):
            if function and function.endswith(_ALLOW_FOR_ABSENCE) and content:
                guarded.add(content[0].token.variable)
        return self.variables - guarded

    @cached_property
    def constant(self) -> float | None:
        """Its value, if it is just a number that a float holds without doubt."""
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", self, re.ASCII):
            return float(self)
        return None

    def runnable(self, position: int) -> str:
        """Return the expression that is run, for the rule at this position among those of one query."""
        return metered(self.sparql, position)

    @cached_property
    def other_prefixes(self) -> tuple[str, ...]:
        """Its prefixes that are not Rightful's. A rule that has any reads loads: see `ledger/loads/rules.py`."""
        prefixes = set(_PREFIX.findall(syntax.code_of_rule(self))) - set(PREFIXES) - {"_"}
        if not prefixes:
            return ()
        # Oxigraph reads `?k afield:x` as `?k a field:x`, so a rule that it accepts has no other prefix.
        try:
            self.check_limits()
            _parse(f"IF(true, 0, {self.sparql})")
        except (SyntaxError, RuntimeError, ValueError):
            return tuple(sorted(prefixes))
        return ()

    def check_limits(self) -> None:
        """Raise ValueError if its answer could not be repeated, or if parsing it could crash this process."""
        check_text(self)
        check_structure(self, self._tokens)

    def check(self) -> None:
        """Raise ValueError unless this is one well-formed expression, which reads no load and can be repeated."""
        self.check_limits()
        try:
            _parse(self.runnable(0))
            # Metering rewrites a pattern, so it is parsed as it was written too, in a branch that is never taken.
            _parse(f"IF(true, 0, {self.sparql})")
        except (SyntaxError, RuntimeError, ValueError):
            if self.other_prefixes:
                raise ValueError(f"the prefix {self.other_prefixes[0]}: is unknown here.") from None
            raise ValueError(f"{str(self)!r} is not a SPARQL expression. {_syntax_hint(self)}") from None

    def aggregates(self) -> tuple["Rule", dict[str, tuple[str, "Rule"]]]:
        """Take the aggregates out of the rule. A rule with a pattern keeps them, as they belong to its sub-selects.

        `MAX(?heat) > 9` gives the rule `?_max0 > 9`, and `{"_max0": ("MAX", Rule("?heat"))}`.

        Raises:
            ValueError: An aggregate's bracket is not closed.
        """
        calls: dict[str, tuple[str, Rule]] = {}
        if self.has_pattern:
            return Rule(self), calls
        edits = []
        previous = None
        tokens = iter(self._tokens)
        for token in tokens:
            if token.text == "(" and previous and previous.keyword in _AGGREGATE_FUNCTIONS:
                closing = _skip_to_closing_parenthesis(tokens)
                argument = self[token.end : closing.start].strip()
                if argument == "*":
                    argument = "1"
                variable = f"_{previous.text.lower()}{len(calls)}"
                calls[variable] = (previous.text.upper(), Rule(argument))
                edits.append(Edit(start=previous.start, end=closing.end, text=f"?{variable}"))
            previous = token
        return Rule(syntax.edited(self, edits)), calls


def _edits_to_doubles(tokens: list[Token]) -> Iterator[Edit]:
    """Yield the edits that turn `0.5` into `0.5e0`, and `a / b` into `a * 1e0 / b`."""
    open_braces = 0
    previous = None
    for token in tokens:
        if token.text == "{":
            open_braces += 1
        elif token.text == "}":
            open_braces -= 1
        elif token.kind is Kind.NUMBER and "." in token.text and "e" not in token.text.lower():
            yield Edit(start=token.end, end=token.end, text="e0")
        elif token.text == "/" and (open_braces == 0 or _is_dividend(previous)):
            yield Edit(start=token.start, end=token.start, text="* 1e0 ")
        previous = token


def _is_dividend(token: Token | None) -> bool:
    """Tell whether a slash after this token, in a pattern, is taken for a division and not for a step in a path."""
    if token is None:
        return False
    if token.kind is Kind.NUMBER:
        # Stored decisions were made with `-1 / 3` left in decimals, and must replay the same.
        return token.text.removeprefix("+").isdecimal() or "." in token.text
    return token.kind is Kind.VARIABLE


def _skip_to_closing_parenthesis(tokens: Iterator[Token]) -> Token:
    """Consume tokens up to the one that closes a parenthesis which has just been opened, and return it."""
    depth = 1
    for token in tokens:
        if token.text == "(":
            depth += 1
        elif token.text == ")":
            depth -= 1
        if depth == 0:
            return token
    raise ValueError("the brackets of this rule do not match.")


def _parse(expression: str) -> None:
    """Have Oxigraph parse an expression. It starts to run a query at once, so patterns get no steps to take."""
    functions = Meter(limit=0).functions()
    ox.Store().query(f"ASK {{ BIND({expression} AS ?_) }}", prefixes=PREFIXES, custom_functions=functions)


def _syntax_hint(rule: str) -> str:
    for character in syntax.code_of_rule(rule):
        if character in _WORD_PROCESSOR_MARKS:
            return f"It has a curly quote or a no-break space, {character!a}. Type a plain one."
    return "Variables start with ?, text is in quotes, and the operators are = != < > && || ! + - * /."

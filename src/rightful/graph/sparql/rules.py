"""Users' rules: SPARQL expressions, which may hold graph patterns, checked once so that they are safe to run.

A rule gives the same answer on the same frame, makes no request, and cannot reach outside its own brackets.
"""

import re
from functools import cached_property

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES
from rightful.graph.sparql.metering import Meter, metered

MAX_LENGTH = 10_000
MAX_NESTING = 32
MAX_TERMS = 500
"""Oxigraph recurses along a chain of operators or of triples, and a long one would end the process."""
MAX_GROWTH, _UNKNOWN_LENGTH = 1000, 100

_STRING = re.compile(r'"(?:[^"\\\n]|\\[^uU])*"' r"|'(?:[^'\\\n]|\\[^uU])*'")
_VARIABLE = re.compile(r"[?$](\w+)")
_LOCAL_NAME = re.compile(r":[\w-]*")
_UNREPEATABLE = re.compile(r"SERVICE|LIMIT|OFFSET|(?:NOW|RAND|UUID|BNODE|SAMPLE|GROUP_CONCAT)(?=\s*\()", re.IGNORECASE)
# What could make this reading of the text differ from the SPARQL parser's: a comment, an escape, a long string, or
# an IRI, which may hold a quote.
_UNCLEAR = re.compile(r"""[#\\"']|<[^\s<>]*:[^\s<>]*>""")
_AGGREGATE = re.compile(r"(?<![\w?$:])(COUNT|SUM|AVG|MIN|MAX|STDEV)\s*\(", re.IGNORECASE)
_INEXACT = re.compile(r"[{}/]|(?<![\w.:?$])\d*\.\d+(?![\deE])")
_LIST = re.compile(r"(?<![\w?$:-])(?:IN\s*\([\s\d.,]*\)|VALUES\b[^{]*\{[^{}]*\})", re.IGNORECASE)
_TERM = re.compile(r"[\w?$:]+|[-+*/|^,;.{]")


def blanked(text: str) -> str:
    """The text, of the same length, with its strings blanked."""
    return _STRING.sub(lambda match: " " * len(match[0]), text)


def spelling(name: str) -> str:
    """The variable that stands for a declared name."""
    return name.replace("-", "_")


class Rule(str):
    """A rule's text. A text in braces is a graph pattern, and is true when the pattern matches."""

    @cached_property
    def expression(self) -> str:
        return f"EXISTS {self}" if self.lstrip().startswith("{") else str(self)

    @cached_property
    def _code(self) -> str:
        return blanked(self.expression)

    @cached_property
    def sparql(self) -> str:
        """The expression with its fractions and divisions in doubles. Oxigraph's decimals fail on `1 / 3 * 0.5`."""
        text, done, braces = "", 0, 0
        for match in _INEXACT.finditer(self._code):
            braces += {"{": 1, "}": -1}.get(match[0], 0)
            # In a pattern, a slash that follows neither a variable nor a number is a step in a path.
            operand = re.search(r"(?:[?$]\w+|(?<![\w:-])[\d.]+)\s*$", self._code[: match.start()]) if braces else True
            if match[0] not in "{}" and (match[0] != "/" or operand):
                text += self.expression[done : match.start()] + ("* 1e0 /" if match[0] == "/" else match[0] + "e0")
                done = match.end()
        return text + self.expression[done:]

    def runnable(self, n: int) -> str:
        """What is run, as rule `n` of a query."""
        return metered(self.sparql, n) if self.has_pattern else self.sparql

    @cached_property
    def unguarded(self) -> frozenset[str]:
        """The variables that it reads without allowing for their absence."""
        return self.variables - set(re.findall(r"(?:BOUND|COALESCE)\s*\(\s*[?$](\w+)", self._code, re.IGNORECASE))

    @cached_property
    def has_pattern(self) -> bool:
        return "{" in self._code

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(_VARIABLE.findall(self._code))

    @cached_property
    def fields(self) -> frozenset[str]:
        """The names that it spells with `field:`."""
        return frozenset(re.findall(r"field:([\w-]+)", self))

    @cached_property
    def own_variables(self) -> frozenset[str]:
        """The variables that its patterns bind: in a triple, after AS, or by VALUES."""
        listed = re.findall(r"(?<![\w?$:-])VALUES\s*\(([^()]*)\)", self._code, re.IGNORECASE)
        found, brackets = set(_VARIABLE.findall(" ".join(listed))), []
        for match in re.finditer(r"[(){}]|(\bAS\s+)?[?$](\w+)", self._code, re.IGNORECASE):
            if match[0] in "({":
                brackets.append(match[0])
            elif match[0] in ")}":
                del brackets[-1:]
            elif brackets[-1:] == ["{"] or (match[1] and "{" in brackets):
                found.add(match[2])
        return frozenset(found)

    @cached_property
    def constant(self) -> float | None:
        """The rule's value, if it is just a number."""
        return float(self) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", self, re.ASCII) else None

    def check(self) -> None:
        """Raise ValueError unless this is one well-formed expression whose answer can be repeated."""
        if len(self) > MAX_LENGTH:
            raise ValueError(f"a rule may have {MAX_LENGTH} characters at most.")
        if _UNCLEAR.search(self._code) or re.search(r"""'''|\"\"\"|<[^\s<>"]*'[^\s<>"]*>""", self):
            raise ValueError(
                "a rule may not hold a comment, a \\u escape, an unclosed or triple quote, or an IRI in angle "
                "brackets. Use prefixed names, and put spaces around < and >."
            )
        if word := _UNREPEATABLE.search(_LOCAL_NAME.sub(" ", _VARIABLE.sub(" ", self._code))):
            raise ValueError(f"{word[0].upper()} is not allowed: a rule must give the same answer on replay.")
        if re.search(r"DISTINCT\s*\*", self._code, re.IGNORECASE):
            raise ValueError("name the variables after DISTINCT, in place of *.")
        if not self._nests_well():
            raise ValueError("the brackets of this rule do not match, or nest too deeply.")
        if len(_TERM.findall(_LIST.sub(" ", _STRING.sub(" 0 ", self)))) > MAX_TERMS:
            raise ValueError(f"a rule may have {MAX_TERMS} terms and operators at most. Split it, or list with IN.")
        if self._growth() > MAX_GROWTH:
            raise ValueError(f"a rule may not make a text over {MAX_GROWTH} times as long, by CONCAT or REPLACE.")
        try:
            # A query starts to run as soon as it is made, so here a pattern has no steps to take.
            meter = Meter(limit=0)
            for text in (self.runnable(0), f"IF(true, 0, {self.sparql})"):
                ox.Store().query(f"ASK {{ BIND({text} AS ?_) }}", prefixes=PREFIXES, custom_functions=meter.functions())
        except (SyntaxError, RuntimeError, ValueError):
            hint = "Variables start with ?, text is in quotes, and the operators are = != < > && || ! + - * /."
            if odd := re.search("[\u00a0\u2018\u2019\u201c\u201d]", self._code):
                hint = f"It has a curly quote or a no-break space, {odd[0]!a}. Type a plain one."
            raise ValueError(f"{str(self)!r} is not a SPARQL expression. {hint}") from None

    def _growth(self) -> int:
        """A bound on how many times it can lengthen a text, as if each call or binding that does so fed the next."""
        growth, opened = 1, list[tuple[str, list[int]]]()
        for token in re.finditer(r"(?<![\w?$:])(REPLACE|ENCODE_FOR_URI)\s*\(|[(),]", self._code, re.IGNORECASE):
            if token[0][-1] == "(":
                opened.append(((token[1] or "").upper(), [token.end()]))
            elif opened and token[0] == ",":
                opened[-1][1].append(token.end())
            elif opened:
                function, starts = opened.pop()
                inside, bounds = self._code[starts[0] : token.start()], [*starts, token.end()]
                if function == "REPLACE" and len(starts) > 2:
                    new = self.expression[bounds[2] : bounds[3] - 1].strip()
                    growth *= max(1, len(new) - 2) if _STRING.fullmatch(new) else _UNKNOWN_LENGTH
                elif re.search(r"(?is)CONCAT.*\bAS\s*[?$]\w+\s*$", inside):
                    growth *= max(1, len(_VARIABLE.findall(inside)) - 1)
                growth *= 3 if function == "ENCODE_FOR_URI" else 1
        return growth

    def _nests_well(self) -> bool:
        """The parser's time doubles with each level of a call that has optional arguments, so those count for four."""
        levels = []
        for slow, bracket in re.findall(r"(SUBSTR|REGEX|REPLACE)?\s*([(){}\[\]])", self._code, re.IGNORECASE):
            if bracket in "({[":
                levels.append(4 if slow else 1)
            elif not levels or sum(levels) > MAX_NESTING:
                return False
            else:
                levels.pop()
        return not levels

    def aggregates(self) -> tuple["Rule", dict[str, tuple[str, "Rule"]]]:
        """The rule with a variable in place of each aggregate, and for each variable its function and its argument."""
        text, code, calls, done = "", self._code, dict[str, tuple[str, Rule]](), 0
        while not self.has_pattern and (match := _AGGREGATE.search(code, done)):
            end, depth = match.end(), 1
            while depth and end < len(code):
                depth += {"(": 1, ")": -1}.get(code[end], 0)
                end += 1
            if depth:
                raise ValueError("the brackets of this rule do not match.")
            name, argument = f"_{match[1].lower()}{len(calls)}", self[match.end() : end - 1].strip()
            calls[name] = match[1].upper(), Rule("1" if argument == "*" else argument)
            text, done = f"{text}{self[done : match.start()]}?{name}", end
        return Rule(text + self[done:]), calls

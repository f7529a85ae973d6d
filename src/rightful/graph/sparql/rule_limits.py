"""Refuses a rule that could not be replayed, or that could exhaust the process. This runs before Oxigraph sees it.

Oxigraph needs no space around a keyword: it reads `SERVICESILENT` as two. So the searches for forbidden words look
inside words, rather than at whole tokens, and refuse whatever could be one.
"""

import re

from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Kind, Node, Token

MAX_LENGTH = 10_000
MAX_NESTING = 32
MAX_TERMS = 500
"""Oxigraph recurses along a chain of operators or of triples, and a long one would end the process."""
MAX_GROWTH = 1000

# The parser's time doubles with each level of a call that has optional arguments, so such a level counts for more.
_SLOW_CALLS = ("SUBSTR", "REGEX", "REPLACE")
_LEVELS_OF_A_SLOW_CALL = 4
_GROWTH_BY_COMPUTED_REPLACEMENT = 100
_GROWTH_BY_ENCODING = 3

# What could make our reading of the text differ from Oxigraph's: a comment, an escape, a long string, or an IRI, which
# may hold a quote. The first is sought outside strings, and the second anywhere.
_UNCLEAR_CODE = re.compile(r"""[#\\"']|<[^\s<>]*:[^\s<>]*>""")
_UNCLEAR_TEXT = re.compile(r"""'''|\"\"\"|<[^\s<>"]*'[^\s<>"]*>""")

_CHOSEN_NAME = re.compile(r"[?$]\w+|:[\w-]*")  # A variable, or what follows a prefix, may be any word.
_UNREPEATABLE = re.compile(r"SERVICE|LIMIT|OFFSET|(?:NOW|RAND|UUID|BNODE|SAMPLE|GROUP_CONCAT)(?=\s*\()", re.IGNORECASE)
_DISTINCT_STAR = re.compile(r"DISTINCT\s*\*", re.IGNORECASE)

# These two define what MAX_TERMS counts. A stricter count would refuse rules that are already stored.
_FLAT_LIST = re.compile(r"(?<![\w?$:-])(?:IN\s*\([\s\d.,]*\)|VALUES\b[^{]*\{[^{}]*\})", re.IGNORECASE)
_TERM = re.compile(r"[\w?$:]+|[-+*/|^,;.{]")


def check_text(rule: str) -> None:
    """Raise ValueError if the rule is too long or holds something forbidden. Do this before reading its tokens."""
    if len(rule) > MAX_LENGTH:
        raise ValueError(f"a rule may have {MAX_LENGTH} characters at most.")
    _check_words(rule)


def check_structure(rule: str, tokens: list[Token]) -> None:
    """Raise ValueError if the rule nests too deeply, has too many terms, or can lengthen a text too much."""
    if not _nests_well(tokens):
        raise ValueError("the brackets of this rule do not match, or nest too deeply.")
    if _count_terms(rule) > MAX_TERMS:
        raise ValueError(f"a rule may have {MAX_TERMS} terms and operators at most. Split it, or list with IN.")
    if _growth(tokens) > MAX_GROWTH:
        raise ValueError(f"a rule may not make a text over {MAX_GROWTH} times as long, by CONCAT or REPLACE.")


def _check_words(rule: str) -> None:
    code = syntax.code_of_rule(rule)
    if _UNCLEAR_CODE.search(code) or _UNCLEAR_TEXT.search(rule):
        raise ValueError(
            "a rule may not hold a comment, a \\u escape, an unclosed or triple quote, or an IRI in angle "
            "brackets. Use prefixed names, and put spaces around < and >."
        )
    unrepeatable = _UNREPEATABLE.search(_CHOSEN_NAME.sub(" ", code))
    if unrepeatable:
        raise ValueError(f"{unrepeatable[0].upper()} is not allowed: a rule must give the same answer on replay.")
    if _DISTINCT_STAR.search(code):
        raise ValueError("name the variables after DISTINCT, in place of *.")


def _nests_well(tokens: list[Token]) -> bool:
    """Tell whether as many brackets close as open, never too early, and within the limit on nesting."""
    levels: list[int] = []
    previous = ""
    for token in tokens:
        if token.text in syntax.CLOSING_BRACKETS:
            is_slow = previous.upper().endswith(_SLOW_CALLS)
            levels.append(_LEVELS_OF_A_SLOW_CALL if is_slow else 1)
            if sum(levels) > MAX_NESTING:
                return False
        elif token.text in (")", "]", "}"):
            if not levels:
                return False
            levels.pop()
        previous = token.text
    return not levels


def _count_terms(rule: str) -> int:
    """Count terms and operators. A list of constants counts for nothing, as Oxigraph does not recurse along it."""
    code = syntax.code_of_rule(rule, string=" 0 ")
    return len(_TERM.findall(_FLAT_LIST.sub(" ", code)))


def _growth(tokens: list[Token]) -> int:
    """Bound how many times a rule can lengthen a text, as if each call or binding that does so fed the next."""
    growth = 1
    for function, content in syntax.parentheses(syntax.nest(tokens)):
        if function == "REPLACE":
            growth *= _growth_by_replacing(content)
        elif function == "ENCODE_FOR_URI":
            growth *= _GROWTH_BY_ENCODING
        else:
            growth *= _growth_by_binding(content)
    return growth


def _growth_by_replacing(content: list[Node]) -> int:
    """Bound a call of REPLACE: every character could become the whole replacement."""
    arguments = syntax.split(content, ",")
    if len(arguments) < 3:
        return 1
    replacement = arguments[2]
    first = replacement[0].token
    if len(replacement) == 1 and first.kind is Kind.STRING and first.text.endswith(("'", '"')):
        return max(1, len(first.text[1:-1]))
    return _GROWTH_BY_COMPUTED_REPLACEMENT


def _growth_by_binding(content: list[Node]) -> int:
    """Bound `(CONCAT(?a, ?a) AS ?b)`, which doubles a text that the next binding can double again."""
    if len(content) < 3 or content[-2].token.keyword != "AS" or not content[-1].token.variable:
        return 1
    value = [node.token for node in syntax.walk(content[:-2]) if node.token.kind is not Kind.STRING]
    if not any("CONCAT" in token.text.upper() for token in value):
        return 1
    return max(1, sum(token.kind is Kind.VARIABLE for token in value))

"""A rule that is a whole ASK query. Unlike a purpose's rule, it may have comments, PREFIX lines and full IRIs."""

import re
from collections.abc import Iterator
from functools import cached_property

from rightful.graph.sparql import syntax
from rightful.graph.sparql.rule_limits import MAX_LENGTH, check_structure, check_text
from rightful.graph.sparql.syntax import Edit, Kind, Token

_MASKS = {Kind.IRI: "x:x", Kind.NAME: "x:x"}


class Ask(str):
    """The text of `ASK { … }`. The word ASK may be left out."""

    @cached_property
    def _parts(self) -> tuple[dict[str, str], list[Token]]:
        """Its PREFIX lines, and the tokens from its first brace on."""
        if len(self) > MAX_LENGTH:
            raise ValueError(f"a rule may have {MAX_LENGTH} characters at most.")
        tokens = list(syntax.tokenize(self))
        prefixes = {}
        while tokens and tokens[0].keyword == "PREFIX":
            if [token.kind for token in tokens[1:3]] != [Kind.NAME, Kind.IRI] or not tokens[1].text.endswith(":"):
                raise ValueError("a prefix is declared as in PREFIX ex: <https://example.org/ns#>")
            prefixes[tokens[1].text[:-1]] = tokens[2].text[1:-1]
            del tokens[:3]
        for word in ("ASK", "WHERE"):
            if tokens and tokens[0].keyword == word:
                del tokens[0]
        if [node.token.text for node in syntax.nest(tokens)] != ["{"] or tokens[-1].text != "}":
            raise ValueError("write one ASK query, as in ASK { ?s a ex:Supplier ; ex:iban ?arg_iban }")
        return prefixes, tokens

    @property
    def prefixes(self) -> dict[str, str]:
        """The prefixes that it declares itself."""
        return self._parts[0]

    @cached_property
    def sparql(self) -> str:
        """The query as an expression. Its numbers stay exact."""
        return f"EXISTS {self[self._parts[1][0].start :]}"

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names of all its variables."""
        return syntax.variables(syntax.tokenize(self))

    def comments(self) -> Iterator[tuple[int, int]]:
        """Yield the positions of the first and the last character of each comment."""
        for comment in re.finditer(r"#[^\n\r]*", self._without_tokens()):
            yield comment.start(), comment.start() + len(comment[0].rstrip()) - 1

    def _without_tokens(self) -> str:
        edits = (Edit(token.start, token.end, " " * len(token.text)) for token in syntax.tokenize(self))
        return syntax.edited(self, edits)

    def check_limits(self) -> None:
        """Raise ValueError unless it is one ASK, whose answer can be repeated, within the limits of a rule."""
        masked = " ".join(_masked(token) for token in self._parts[1])
        check_text(masked)
        check_structure(masked, list(syntax.tokenize_rule(masked)))


def _masked(token: Token) -> str:
    """Spell a token as a purpose's rule could, so that the same limits can be put on both."""
    if token.kind is Kind.STRING:
        return f'"{"x" * (len(token.text) - 2)}"'
    return _MASKS.get(token.kind, token.text)

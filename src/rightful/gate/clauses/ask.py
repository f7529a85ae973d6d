"""The key `ask` of a rule: a SPARQL ASK on the loads in force. docs/gate/ask.md is its manual.

SPARQL and the loads are imported late, since most policies have no such rule and the hook must start quickly.
"""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.gate.clauses.check import Inquiry
from rightful.gate.expressions import Expression, as_decimal
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.graph.sparql.lookups.ask import Ask
    from rightful.ledger.loads.knowledge import Knowledge

LOADS_UNFIT = "the loads cannot answer it, since "
"""How a problem starts that is not due to the call."""
_INPUT = re.compile(r"(?P<owner>arg|session)_(?P<member>.+)|principal|now")
_OWNERS = {"arg": "args", "session": "session"}


class Reply(NamedTuple):
    """What came of an ASK. It reads as an expression's `Evaluation` does.

    Attributes:
        value: Its answer, or None if there is a problem.
        problem: Why it could not be worked out, or None. It is a clause that holds no value of the data.
        grounds: The versions that the answer rests on.
        words: What `trace` gives.
        read: The inputs, the answer, and the triples that were read.
    """

    value: bool | None
    problem: str | None = None
    grounds: tuple[Iri, ...] = ()
    words: str = ""
    read: tuple[Any, ...] = ()

    def trace(self) -> str:
        """Write one line for the operator. It has no triple, so that erasing a load leaves none behind."""
        return self.words

    def readings(self) -> list[Any]:
        """Return all that was read, as JSON. A new version that changes none of it gives the same."""
        return list(self.read)


class Question(str):
    """The text of an `ask`. Any text makes one: it is parsed when it is first used."""

    @cached_property
    def query(self) -> "Ask":
        """The text as SPARQL."""
        from rightful.graph.sparql.lookups.ask import Ask

        return Ask(self)

    @cached_property
    def inputs(self) -> dict[str, Expression]:
        """Each variable that the gate binds, with the expression that gives its value."""
        inputs = {}
        for match in filter(None, map(_INPUT.fullmatch, sorted(self.query.variables))):
            text = f'{_OWNERS[match["owner"]]}["{match["member"]}"]' if match["owner"] else match[0]
            inputs[match[0]] = Expression(text)
        return inputs

    @property
    def arguments(self) -> list[str]:
        """The arguments that it reads."""
        return [name.removeprefix("arg_") for name in self.inputs if name.startswith("arg_")]

    def check(self, owner: Declaration) -> None:
        """Raise BadInput if no loads could make it right, or if a slip of the pen may have loosened it."""
        from rightful.gate.clauses.loose_variables import refuse_loose_variables
        from rightful.ledger.loads.rules import check_form

        for start, end in self.query.comments():
            if owner.spans_lines("ask", self, start=start, end=end):
                problem = "YAML joins these lines, so this comment hides what follows it. Start the rule with |."
                raise owner.error_in_text("ask", self, offset=start, problem=problem)
        try:
            parsed = check_form(self.query, inputs=self.inputs)
            refuse_loose_variables(parsed.rule, inputs={f"?{name}" for name in self.inputs})
        except ValueError as error:
            raise owner.error("ask", str(error)) from None

    def check_against(self, knowledge: "Knowledge", owner: Declaration, *, names: Collection[str]) -> None:
        """Raise BadInput if it names what the loads lack, or seeks an argument among values that are all IRIs."""
        from rightful.gate.clauses.loose_variables import refuse_texts_among_iris
        from rightful.ledger.loads.rules import LoadRule

        try:
            rule = LoadRule(self.query, knowledge, inputs=self.inputs, names=names)
            refuse_texts_among_iris(rule, inputs={f"?{name}" for name in self.inputs})
        except ValueError as error:
            raise owner.error("ask", str(error)) from None

    def put(self, inquiry: Inquiry, values: Mapping[str, Any], *, names: Collection[str]) -> Reply:
        """Work it out for a call, whose values are those that expressions read."""
        from rightful.ledger.loads.gaps import label_of
        from rightful.ledger.loads.rules import LoadRule, Unfit

        try:
            given = {name: _value_of(name, expression, values) for name, expression in self.inputs.items()}
        except ValueError as error:
            return Reply(None, str(error))
        try:
            rule = LoadRule(self.query, inquiry.knowledge, inputs=given, names=names)
        except Unfit as error:
            # Its advice may show a term of a load, which is not for the agent.
            return Reply(None, LOADS_UNFIT + error.problem)
        answer = rule.answer(given)
        grounds = () if inquiry.borrows_knowledge else tuple(graph.record.iri for graph in answer.graphs)
        if answer.value is None:
            start = LOADS_UNFIT if answer.problem == rule.gap() else ""
            return Reply(None, f"{start}{answer.problem}", grounds=grounds)

        words = f"its ask is {str(answer.value).lower()}"
        if answer.graphs:
            words += f" in {' and '.join(map(label_of, answer.graphs))}"
        if given:
            words += f", with {', '.join(f'?{name} ({_shown(value)})' for name, value in given.items())}"
        # As for an expression, the time is no data.
        inputs = [[name, repr(value)] for name, value in given.items() if name != "now"]
        read = (inputs, answer.value, sorted(answer.triples))
        return Reply(bool(answer.value), grounds=grounds, words=words, read=read)


def _value_of(variable: str, expression: Expression, values: Mapping[str, Any]) -> Scalar:
    """Give an input's value. Raise ValueError if it has none that is one term, since unbound it would match all."""
    if variable in values:
        whole: Scalar = values[variable]
        return whole
    evaluation = expression.compute(values)
    if evaluation.problem:
        raise ValueError(f"?{variable} has no value, since {evaluation.problem}")
    if isinstance(evaluation.value, str | int):
        return evaluation.value
    number = as_decimal(evaluation.value)
    if number is None:
        raise ValueError(f"?{variable} must be one text, number or boolean")
    return number


def _shown(value: Scalar) -> str:
    from rightful.gate.expressions.display import show

    return f"{value:f}" if isinstance(value, Decimal) else show(value, 60)

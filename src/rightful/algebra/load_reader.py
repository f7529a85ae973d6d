"""The loads, as the rules of one transaction read them. A purpose that has no such rule has no reader.

A missing claim or feature counts as false or as unbound, so a rule that could not read the loads might let a later one
act by a negation. So the reader remembers such an error, and `interpret` then gives no meaning.
"""

from collections.abc import Collection, Mapping, Sequence

from rightful.algebra import records, state
from rightful.algebra.purposes.load_rules import PlacedRule
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.results import Invocation, Refused
from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar
from rightful.core.vocabulary import KNOWN_PREFIXES, PREFIXES
from rightful.graph.sparql import frame
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.loads.knowledge import Knowledge, rest_on
from rightful.ledger.loads.rules import Answer, LoadRule, Unfit
from rightful.ledger.transaction import Transaction
from rightful.ledger.withdrawals import withdrawal_of

_STANDARD_PREFIXES = {prefix: iri for prefix, iri in KNOWN_PREFIXES.items() if prefix not in PREFIXES}


def prepared(rule: Rule, purpose: Purpose, knowledge: Knowledge, *, inputs: Collection[str]) -> LoadRule:
    """Give a rule the meaning that it has under a purpose's prefixes, or raise ValueError."""
    return LoadRule(rule, knowledge, inputs=inputs, prefixes=_STANDARD_PREFIXES | purpose.namespaces)


def loads_among(grounds: Sequence[Iri]) -> list[Iri]:
    """Pick the versions of loads from some grounds."""
    return [ground for ground in grounds if ground.kind == "Load"]


class LoadReader:
    """Answers rules from the loads that were in force when a transaction began."""

    def __init__(self, transaction: Transaction, purpose: Purpose, rules: Sequence[PlacedRule]) -> None:
        self._transaction = transaction
        self._purpose = purpose
        self._rules = rules
        self._knowledge = Knowledge(transaction)
        self._first_error: str | None = None

    def prepare(self, rule: Rule, inputs: Collection[str]) -> LoadRule | str:
        """Return a rule that is ready to be answered, or else say why it cannot be."""
        try:
            return prepared(rule, self._purpose, self._knowledge, inputs=inputs)
        except Unfit as unfit:
            return self._note_error(rule, unfit.problem)
        except ValueError as error:
            return self._note_error(rule, str(error).removesuffix("."))

    def inputs_of(self, lookup_name: str) -> frozenset[str]:
        """Name the variables to which a lookup must be given values."""
        lookup = self._purpose.lookups[lookup_name]
        return next(placed.inputs for placed in self._rules if placed.declaration.iri == lookup.iri)

    def answer(
        self,
        rule: Rule,
        reading: LoadRule,
        invocation: Invocation,
        *,
        values: Mapping[str, Scalar],
        shown: Sequence[Record],
        wanted: str | None = None,
    ) -> Answer:
        """Work a rule out, and rest an invocation's result on the versions that it read."""
        answer = reading.answer(values, own=frame.triples(shown), wanted=wanted)
        invocation.rest_on(*rest_on(self._transaction, answer.graphs))
        if answer.problem:
            self._note_error(rule, answer.problem)
        return answer

    def _note_error(self, rule: Rule, problem: str) -> str:
        self._first_error = self._first_error or f"The rule `{rule}` cannot be evaluated: {problem}."
        return problem

    def require_answered(self, invocation: Invocation) -> None:
        """Refuse to go on if a rule has failed to read the loads, or would now.

        Otherwise rest the result on the loads that kept evidence, claims and features of this event from being made.
        """
        for record in self._transaction.minted:
            if isinstance(record, records.Rejection):
                invocation.rest_on(*loads_among(record.grounds))
        for placed in self._rules:
            reading = self.prepare(placed.rule, placed.inputs)
            if isinstance(reading, LoadRule) and (gap := reading.gap()):
                self._note_error(placed.rule, gap)
        if self._first_error:
            raise Refused("rule-error", self._first_error)

    # Claims whose rules read loads

    def decides(self, predicate: str) -> bool:
        """Say whether a claim's rules read loads, by themselves or through a lookup."""
        claim_type = self._purpose.claims[predicate]
        lookups = set(map(variable_name, self._purpose.lookups))
        rules = [*claim_type.rules, *[argument.value for argument in claim_type.arguments.values()]]
        return any(rule.other_prefixes or rule.variables & lookups for rule in rules)

    def doubt_about(self, predicate: str, invocation: Invocation) -> str | None:
        """Say why it is not known whether a claim holds. If it was weighed and not made, rest on the loads read."""
        attempt = state.failed_claim(predicate).read(self._transaction)
        if attempt is None:
            return None
        loads = loads_among(attempt.grounds)
        if any(withdrawal_of(self._transaction.view, load) for load in loads):
            return f"the claim {predicate} was last weighed by a load that has been withdrawn"
        if isinstance(attempt, records.Rejection) and attempt.reason != "too-little-support":
            return f"the claim {predicate} could not be evaluated when it was last weighed"
        invocation.rest_on(*loads)
        return None

"""The six clauses, and the checks that answer them.

A check is an object in a file of its own. It owns some of a tool's keys in the policy, what is refused of them on
loading, their evaluation on a call, and their wording. `check.py` has the interface, and `order.py` is a short example.

To add a key to a check, add a field with a default to the class of keys in that check's file, and read it in that
check's methods, `applies` included. No other code changes, and a policy that does not use the key keeps its version.
List the key in docs/gate/README.md.

To add a check, write its file, and put it in `CLAUSES` below.

To add a clause, do the same, and then:

1. Add its name at the end of `gates:Clause-name` in shapes/gate.ttl, which numbers the clauses, and to the order in
   queries/library/clauses.rq.
2. Describe it in `verdicts.Clause`, docs/gate/README.md and docs/glossary.md. Run `make generate docs`.
3. A judgement is read with every clause, so raise the gate's `revision` in `core/modules.py`, unless CHANGELOG.md says
   that this release has already. Either way, run `PYTHONPATH=tests python tests/formats/make_sample.py gate`.
4. Add it to the tests that list the clauses, which now fail.
"""

from rightful.core.errors import Damaged
from rightful.gate.clauses.authority import AuthorityCheck
from rightful.gate.clauses.binding import BindingCheck
from rightful.gate.clauses.budget import BudgetCheck
from rightful.gate.clauses.check import ClauseDefinition
from rightful.gate.clauses.confirm import ConfirmCheck
from rightful.gate.clauses.constraints import ConstraintsCheck
from rightful.gate.clauses.context import ContextCheck
from rightful.gate.clauses.contract import ContractCheck
from rightful.gate.clauses.emitted import EmittedCheck
from rightful.gate.clauses.grounded import GroundedCheck
from rightful.gate.clauses.handler import HandlerCheck
from rightful.gate.clauses.idempotency import IdempotencyCheck
from rightful.gate.clauses.limits import LimitsCheck
from rightful.gate.clauses.mode import ModeCheck
from rightful.gate.clauses.needs import NeedsCheck
from rightful.gate.clauses.order import OrderCheck
from rightful.gate.clauses.patterns import PatternsCheck
from rightful.gate.clauses.results import ResultsCheck
from rightful.gate.clauses.rules import RulesCheck
from rightful.gate.clauses.sandbox import SandboxCheck
from rightful.gate.clauses.secrecy import SecrecyCheck
from rightful.gate.clauses.toolset import ToolsetCheck

# A judgement stores its clauses, and each clause its sentences, in this order.
CLAUSES = (
    ClauseDefinition(
        "harness",
        [
            PatternsCheck(),
            ModeCheck(),
            SandboxCheck(),
            ToolsetCheck(),
            IdempotencyCheck(),
            ConfirmCheck(),
            SecrecyCheck(),
            HandlerCheck(),
            BudgetCheck(),
        ],
        unknown_on=(),
    ),
    ClauseDefinition("contract", [ContractCheck(), ConstraintsCheck("contract")], group="contracts"),
    ClauseDefinition("binding", [BindingCheck()], group="contracts"),
    ClauseDefinition("authority", [AuthorityCheck(), ConstraintsCheck("authority")], group="contracts"),
    ClauseDefinition(
        "grounds",
        [NeedsCheck(), RulesCheck(), GroundedCheck(), OrderCheck(), LimitsCheck(), EmittedCheck(), ResultsCheck()],
        unknown_on=(Damaged,),
    ),
    ClauseDefinition("context", [ContextCheck()]),
)

CHECKS = tuple(check for clause in CLAUSES for check in clause.checks)

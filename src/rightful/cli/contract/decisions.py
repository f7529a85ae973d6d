"""`contract authorize` and `executable`, which decide and record the decision, and `replay`, which checks it again."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.contract.common import ContractArgument, EnvironmentOption
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_indented, say_json
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.strict_json import refuse_repeated_keys

if TYPE_CHECKING:
    from rightful.contracts.results import AuthorizationDecision

ContextOption = Annotated[str, typer.Option(metavar="JSON", help="The request's context. It is not trusted.")]
FactsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Trusted JSON: entities, full uids and context.")
]


def authorize(
    principal: str,
    action: str,
    resource: str,
    context: ContextOption = "{}",
    cedar: FactsOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask the grants and the policies, with no contract. The exit status is 1 unless the answer is Allow.

    \b
      rightful contract authorize release-agent deploy service:api --context '{"ticket": "CHG-1"}'
    """
    with open_ledger(store) as ledger:
        facts = _read_facts(cedar)
        decision = ledger.contracts.authorize(
            principal, action, resource, context=_parse_json("--context", context), cedar=_parse_json("--cedar", facts)
        )
    _report_decision(decision, as_json)


def executable(
    contract: ContractArgument,
    principal: str,
    action: str,
    resource: str,
    environment: EnvironmentOption,
    context: ContextOption = "{}",
    cedar: FactsOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decide whether an action is permitted, bound and authorized now. The exit status is 1 if it is not.

    \b
      rightful contract executable 9d41c0 release-agent deploy service:api --in staging
    """
    with open_ledger(store) as ledger:
        facts = _read_facts(cedar)
        decision = ledger.contracts.executable(
            contract,
            principal=principal,
            action=action,
            resource=resource,
            environment=environment,
            context=_parse_json("--context", context),
            cedar=_parse_json("--cedar", facts),
        )
    _report_decision(decision, as_json)


def replay(contract: ContractArgument, store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Report semantic, decision and operational reproducibility. The exit status is 1 if any differs.

    \b
      rightful contract replay 9d41c0
    """
    with open_ledger(store) as ledger:
        result = ledger.contracts.replay(contract)
    levels = {"Semantic": result.semantic, "Decision": result.decision, "Operational": result.operational}
    if as_json:
        say_json(result)
    else:
        for name, level in levels.items():
            outcome = "the same" if level.ok else "DIFFERS"
            say(f"{name}: {outcome}. Checked {level.checked}.")
            say_indented(level.differences)
    if not all(level.ok for level in levels.values()):
        raise typer.Exit(FINDING)


def _read_facts(file: Path | None) -> str:
    from rightful.core.text_files import read_text

    if file is None:
        return "{}"
    return read_text(file)


def _parse_json(option: str, text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except (ValueError, RecursionError) as error:
        raise BadInput("bad-request", f"{option} is not JSON: {error}.") from None


def _report_decision(decision: "AuthorizationDecision", as_json: bool) -> None:
    """Write a decision, and exit with 1 unless it allows."""
    allowed = bool(decision)
    if as_json:
        say_json(decision)
    else:
        answer: str = decision.outcome
        if not allowed:
            answer += f"({decision.reason})"
        if decision.state:
            answer = f"{decision.state}: {answer}"
        say(answer, decision.text, f"Recorded as {Iri(decision.id).short}.")
    if not allowed:
        raise typer.Exit(FINDING)

"""`gate init`, `test` and `rules`, which set a policy up, try it out and put it in words."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, progress_bar, say, say_json
from rightful.core.display import counted

PolicyArgument = Annotated[Path, typer.Argument(help="The gate's policy, in YAML.")]


def init(policy: PolicyArgument, store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Check a policy, and make the store that its gate writes to. A gate itself never makes one.

    \b
      rightful gate init gate.yaml
    """
    from rightful.gate.authoring.loading import load_tests
    from rightful.gate.edits import require_loads_in
    from rightful.gate.policy import load_policy

    load_tests(policy, load_policy(policy))
    with open_ledger(store) as ledger:
        loaded = ledger.gate(policy, create=True).policy
        require_loads_in(ledger.session, loaded)
    tools = sorted({rule.name for rule in loaded.every_rule})
    if as_json:
        say_json({"store": ledger.location.name, "version": loaded.version, "tools": tools})
    else:
        say(f"The policy names {counted(len(tools), 'tool')}, and its gate writes to {ledger.location.name}.")


def test(policy: PolicyArgument, as_json: JsonOption = False) -> None:
    """Run the tests in a policy, and list the rules that none made fail. The exit status is 1 on a wrong outcome.

    \b
      rightful gate test gate.yaml
    """
    from rightful.gate.authoring.testing import run_tests

    with progress_bar("Testing") as progress:
        report = run_tests(policy, progress=progress)
    if as_json:
        say_json(report)
    else:
        say(*report.lines())
    if report.failed:
        raise typer.Exit(FINDING)


def rules(
    policy: PolicyArgument,
    principal: Annotated[str, typer.Option(help="Whose tools to describe, if the policy has `agents`.")] = "agent",
    as_json: JsonOption = False,
) -> None:
    """Say what governs each tool that is not denied, in words for an agent's prompt. It needs no store.

    \b
      rightful gate rules gate.yaml
    """
    from rightful.gate.delegation.policies import for_principal, require_listed
    from rightful.gate.describe import describe_policy, terms_by_tool
    from rightful.gate.policy import load_policy

    whole = load_policy(policy)
    require_listed(whole, principal)
    loaded = for_principal(whole, principal)
    text = describe_policy(loaded)
    if not as_json:
        say(*text.splitlines())
        return
    tools = {}
    for name, terms in terms_by_tool(loaded).items():
        tools[name] = {"mode": loaded.tools[name].mode, "terms": terms}
    say_json({"text": text, "shadow": loaded.shadow, "tools": tools})

"""`gate rules`."""

import typer

from rightful.cli.common import JsonOption, say, say_json
from rightful.cli.gate.checking import PolicyArgument

app = typer.Typer()


@app.command()
def rules(policy: PolicyArgument, json: JsonOption = False) -> None:
    """Say what governs each tool that is not denied, in words for an agent's prompt. It needs no store.

    \b
      rightful gate rules gate.yaml
    """
    from rightful.gate.describe import describe_policy, terms_by_tool
    from rightful.gate.policy import load_policy

    loaded = load_policy(policy)
    if json:
        tools = {
            name: {"mode": loaded.tools[name].mode, "terms": terms} for name, terms in terms_by_tool(loaded).items()
        }
        return say_json({"text": describe_policy(loaded), "shadow": loaded.shadow, "tools": tools})
    return say(*describe_policy(loaded).splitlines())

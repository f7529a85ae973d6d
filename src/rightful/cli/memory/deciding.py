"""The `memory` commands that build context and decide."""

import os
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, StoreOption, open_ledger, say, say_json
from rightful.cli.memory.recording import Branch, Id
from rightful.core.errors import BadInput
from rightful.core.iris import Iri

app = typer.Typer()

Budget = Annotated[int, typer.Option(help="The most bytes that the packet may take.")]
History = Annotated[int, typer.Option(help="How many earlier revisions, and dissents, it holds.")]


@app.command()
def packet(
    branch: Branch,
    topic: str,
    scope: str,
    budget: Budget = 32_768,
    history: History = 32,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Write the context for one topic in one scope, as JSON.

    \b
      rightful memory packet reviewer cache static-set
    """
    with open_ledger(store) as ledger:
        say_json(ledger.memory(branch).packet(topic, scope, budget=budget, history=history))


@app.command()
def decide(
    branch: Branch,
    topic: str,
    scope: str,
    question: str,
    model: Annotated[str | None, typer.Option(help="The model's name, exactly as its endpoint reports it.")] = None,
    url: Annotated[
        str | None,
        typer.Option(envvar="RIGHTFUL_MODEL_URL", help="An OpenAI-compatible endpoint. Its key is RIGHTFUL_MODEL_KEY."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="The most seconds to wait for the whole reply.")] = 60,
    structured: Annotated[bool, typer.Option(help="Ask the endpoint to hold the model to the reply's form.")] = True,
    reply: Annotated[Path | None, typer.Option(metavar="FILE", help="A scripted reply, in place of a model.")] = None,
    dissent: Annotated[
        tuple[str, str, str] | None,
        typer.Option(metavar="AUTHOR POSITION REOPEN-IF", help="A position to keep with it."),
    ] = None,
    id: Id = None,
    budget: Budget = 32_768,
    history: History = 32,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Ask a model, and record its reply if it is well formed and still fresh. The exit status is 1 if it is refused.

    \b
      rightful memory decide reviewer cache static-set "Can we rely on it?" --reply reply.json
      rightful memory decide reviewer cache static-set "Can we rely on it?" \\
        --url http://127.0.0.1:8080/v1 --model smollm2
    """
    from rightful.connectors.models import Model, ScriptedModel
    from rightful.ledger.declarations.files import read_text
    from rightful.memory.results import Dissent

    asked: Model
    if reply and not model:
        asked = ScriptedModel(read_text(reply))
    elif model and url and not reply:
        from rightful.connectors.chat import ChatModel

        key = os.environ.get("RIGHTFUL_MODEL_KEY")
        asked = ChatModel(url, model, key=key, timeout=timeout, structured=structured)
    else:
        raise BadInput("no-model", "Give either --model with its --url, or a scripted --reply.")
    dissents = [Dissent(*dissent)] if dissent else []
    with open_ledger(store) as ledger:
        memory = ledger.memory(branch)
        decision = memory.decide(topic, scope, question, asked, id=id, dissent=dissents, budget=budget, history=history)
    if json:
        say_json(decision)
    elif decision.ok:
        say(f"{decision.status}: {decision.id} [{Iri(decision.record).short}]", f"{decision.stance}: {decision.text}")
    else:
        say(f"refused, {decision.status}: {decision.message}")
    if not decision.ok:
        raise typer.Exit(FINDING)

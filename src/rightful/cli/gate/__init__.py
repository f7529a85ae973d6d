"""`gate`."""

import typer

from rightful.cli.gate import checking, effects, hooking, proxying, wording

app = typer.Typer(no_args_is_help=True, help="Stand in front of an agent's tool calls.")

app.add_typer(checking.app)
app.add_typer(hooking.app)
app.add_typer(wording.app)
app.add_typer(effects.app)
app.add_typer(proxying.app)

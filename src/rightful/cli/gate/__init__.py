"""`gate`."""

import typer

from rightful.cli.gate import checking, wording

app = typer.Typer(no_args_is_help=True, help="Stand in front of an agent's tool calls.")

app.add_typer(checking.app)
app.add_typer(wording.app)

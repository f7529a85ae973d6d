"""`harness`."""

import typer

from rightful.cli.harness import auditing, conversing, runs

app = typer.Typer(no_args_is_help=True, help="Audit what an agent's tools can do, and what it did with them.")

for module in (auditing, runs, conversing):
    app.add_typer(module.app)

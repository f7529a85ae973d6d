"""`memory`."""

import typer

from rightful.cli.memory import deciding, handing, recording, witnessing

app = typer.Typer(no_args_is_help=True, help="Keep an agent's beliefs, branches, context and decisions.")

for module in (recording, deciding, handing, witnessing):
    app.add_typer(module.app)

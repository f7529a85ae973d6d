"""`contract`."""

import typer

from rightful.cli.contract import authorizing, binding, catalogue, resolving

app = typer.Typer(no_args_is_help=True, help="Publish knowledge, resolve and issue contracts, bind them and authorize.")

for module in (resolving, binding, authorizing, catalogue):
    app.add_typer(module.app)

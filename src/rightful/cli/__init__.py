"""The command line. It translates arguments into calls, results into text, and errors into exit statuses.

The table in `rightful/core/command_line.py` lists every command, and says where its function is and whether it writes.
A command is a plain function: Typer makes its options from the parameters, and its help from the docstring.

- `application.py` builds the Typer application from the table.
- `exits.py` runs it, and ends the process with the right status.
- `options.py` has the options that commands share, and `output.py` the ways in which they write.
- Every other file or folder is named for its command. `demo.py` also has `init`, `run.py` has `declare`, and
  `retract.py` has `impact`.

A command imports what is slow to load inside its function, because `--help` imports every file here.
"""

from rightful.cli.application import app
from rightful.cli.exits import main

__all__ = ["app", "main"]

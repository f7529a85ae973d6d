"""Makes docs/reference/commands.md from the table of the command line, and from each command's help."""

import re
from textwrap import dedent

import typer
import typer.main
from markdown_text import generated_page, prose, table

from rightful.cli import app
from rightful.core.command_line import SECTIONS, Access, CliGroup

INTRODUCTION = """\
Every command, with its examples and options, in the order of `rightful --help`. `rightful COMMAND --help` prints the
same text.

Each command takes `--json`, for output that programs can read. The exit status is 0 when it is done, 1 for a finding,
2 for bad input, and 3 when a store or a service fails. [Errors](errors.md) gives the fix for each error."""
ACCESS = {
    Access.READS: "It leaves the store as it is. A guarded agent may run it.",
    Access.RESTRICTED: "It leaves the store as it is. A guarded agent may not run it.",
    Access.WRITES: "It may write to the store, or sign. A guarded agent may not run it.",
}
VERBATIM = "\b\n"
"""Starts a paragraph that the help does not wrap, such as its examples."""


def command_page():
    commands = typer.main.get_command(app).commands
    blocks = [INTRODUCTION]
    for heading, rows in SECTIONS.items():
        summaries = []
        entries = []
        for name, row, command in commands_in(rows, commands):
            link = f"[`{name}`](#rightful-{name.replace(' ', '-')})"
            summaries.append([link, prose(command.help.partition("\n\n")[0])])
            entries += entry(f"rightful {name}", command, row.access)
        blocks += [f"## {heading}", table(["Command", "What it does"], summaries), *entries]
    return generated_page("Commands", blocks, source="core/command_line.py and each command's help")


def commands_in(rows, commands):
    """Yield the words that run each command, its row of the table, and the object that parses its arguments."""
    for row in rows:
        if isinstance(row, CliGroup):
            for child in row.commands:
                yield f"{row.name} {child.name}", child, commands[row.name].commands[child.name]
        else:
            yield row.name, row, commands[row.name]


def entry(name, command, access):
    blocks = [f"### {name}"]
    for paragraph in command.help.split("\n\n"):
        if paragraph.startswith(VERBATIM):
            blocks.append(f"```text\n{dedent(paragraph.removeprefix(VERBATIM))}\n```")
        else:
            blocks.append(prose(paragraph))
    context = typer.Context(command)
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = [[prose(f"`{without_type(spelling)}`"), prose(meaning)] for spelling, meaning in records]
    return [*blocks, table(["Argument or option", "Meaning"], rows), ACCESS[access]]


def without_type(spelling):
    """Drop the Python type that the help prints after an argument. An option keeps it, to show that it takes one."""
    if spelling.startswith("-"):
        return spelling.replace("<str>", "TEXT").replace("<list[str]>", "TEXT")
    return re.sub(r" <[\w\[\]]+>$", "", spelling)

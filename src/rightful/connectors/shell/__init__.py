"""The one reading of shell commands, for the gate's patterns, the hook's protection and the audit.

>>> script = read_script("cd docs && sudo rm -r old > 'my log'")
>>> [command.program for command in script.commands]
['cd', 'sudo', 'rm']
>>> removal = script.commands[-1]
>>> [folder.text for folder in removal.folders], [(operand.word.text, operand.use) for operand in removal.operands]
(['docs'], [('old', 'remove')])

`read_script` takes a text, or a list of words such as `["bash", "-lc", "ls"]`. It never raises, runs nothing and reads
no disk. Either it lists every command that bash would start, or `Script.problem` says why it cannot. A command whose
program is only known at run time is listed, with `is_dynamic`. What a program does by itself, such as a script in a
file, is not seen.

- `model`: `Script`, `Command`, `Word` and the rest of what is returned. Start here.
- `reader`: `read_script`; `read_argument` for a value of any type; `read_words` for a pattern.
- `statements`, `listing`: the walk through a script, and what it collects within its limits.
- `syntax`: tree-sitter's tree as a row of tokens, checked against the text.
- `here_documents`: here-documents, which are hidden from tree-sitter.
- `scanner`, `words`: from a simple command's text to its words and redirections, and from quoted pieces to a word.
- `programs`, `git`: tables of what programs do with their words.
- `options`, `operands`: a command's words, sorted by those tables.
- `spellings`: the other ways to write a command's options.
- `wrappers`: programs that run another command.
- `builtins`: what the shell's own commands do to its folder and its variables.
- `guesses`: what may be a command among the words of an unknown program.

tree-sitter is imported when the first script is read.
"""

from rightful.connectors.shell.listing import MAX_LENGTH
from rightful.connectors.shell.model import Assignment, Command, Operand, Redirection, Script, Use, Word
from rightful.connectors.shell.operands import command_of
from rightful.connectors.shell.reader import read_argument, read_script, read_words

__all__ = [
    "MAX_LENGTH",
    "Assignment",
    "Command",
    "Operand",
    "Redirection",
    "Script",
    "Use",
    "Word",
    "command_of",
    "read_argument",
    "read_script",
    "read_words",
]

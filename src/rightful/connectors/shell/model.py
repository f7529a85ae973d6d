"""What a reading of a shell script gives."""

import re
from typing import Literal, NamedTuple, TypeAlias

Use: TypeAlias = Literal["text", "filter", "list", "read", "search", "write", "remove", "unknown"]
"""What a program does with a word.

- `text`: it names no file and no command, as a commit message, a pattern for grep or a number.
- `filter`: a glob that chooses among the files of a search, as in `grep --include`.
- `list`: a file or folder of which only names and sizes are read.
- `read`: a file that is read.
- `search`: a file that is read, or a folder that is read with all that is in it.
- `write`: a file that is made or changed.
- `remove`: a file or folder that is removed, moved, replaced or given other rights, with all that is in it.
- `unknown`: anything. The word, or a part of it, may be a file that is written.
"""

Role: TypeAlias = Literal["transparent", "launcher", "other"]
"""A `transparent` wrapper, such as `timeout` or `bash -c`, gives its command no other rights, environment or words. A
`launcher`, such as `uv run` or `python -m`, is there to start a project's tools."""

_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
_NAMED_OPTION = re.compile(r"--[\w-]+=")
_DESCRIPTOR = re.compile(r"[0-9]+-?|-")


class Unreadable(Exception):
    """Bash may read a text otherwise than we do. It becomes `Script.problem`, and never leaves the package."""


class Word(NamedTuple):
    """One word of a command, after braces such as `{a,b}` are expanded."""

    text: str
    """With its quoting removed. An expansion stays as it was written, as in `$HOME/bin`."""
    kind: Literal["literal", "glob", "expansion"] = "literal"
    """An `expansion` holds something that is only known at run time, and may hold wildcards too."""
    pattern: str = ""
    """Unless it is literal, a pattern for `fnmatch`: quoted wildcards are escaped, and an expansion is `*`."""
    may_split: bool = False
    """Whether it holds an expansion that may become any number of words, as one outside quotes does."""
    starts_at_home: bool = False
    """Whether it starts with a `~` that the shell expands. The `~` is still in `text`."""

    @property
    def is_literal(self) -> bool:
        return self.kind == "literal"

    @property
    def may_become_option(self) -> bool:
        """Whether a wildcard or an expansion in it may give an option that the text does not show."""
        if self.is_literal or self.may_split:
            return self.may_split
        return self.pattern.startswith(("*", "?", "[", "-")) and not _NAMED_OPTION.match(self.pattern)

    def without_start(self, length: int) -> "Word":
        """Drop the first characters, such as the `--output=` before an option's value."""
        pattern = self.pattern[length:]
        if not self.is_literal and self.pattern[:length] != self.text[:length]:
            pattern = "*"
        return self._replace(text=self.text[length:], pattern=pattern, starts_at_home=False)


def unknown_word(text: str, *, may_split: bool = False) -> Word:
    """Make a word that is only known at run time. `text` is how messages show it."""
    return Word(text, kind="expansion", pattern="*", may_split=may_split)


class Assignment(NamedTuple):
    """A variable that is set: before a program, on its own, or by `env`, `export`, `read`, `for` and the like."""

    name: str
    value: Word


class Operand(NamedTuple):
    """A word, or the value within an option, with what the program does with it."""

    word: Word
    use: Use
    is_option_value: bool = False


class Redirection(NamedTuple):
    """A redirection such as `2> log`. The target of a here-document or a here-string is its text."""

    operator: str
    target: Word
    descriptor: str = ""

    @property
    def is_text(self) -> bool:
        """Whether it is a here-document or a here-string."""
        return self.operator.startswith("<<")

    @property
    def use(self) -> Use:
        """`read` or `write` if it opens a file. It is `text` for `2>&1`, `>/dev/null` and a here-document."""
        if self.is_text:
            return "text"
        if self.target.is_literal and self.target.text in _DEVICES:
            return "text"
        if self.operator.endswith("&") and self.target.is_literal and _DESCRIPTOR.fullmatch(self.target.text):
            return "text"
        return "read" if self.operator == "<" else "write"


class Command(NamedTuple):
    """One simple command that may run. `sudo rm x` gives two: itself, and `rm x`, whose `wrapper` it is."""

    words: tuple[Word, ...] = ()
    """The program and its arguments. There are none in `x=1`, or for the redirections of a loop or a group."""
    assignments: tuple[Assignment, ...] = ()
    redirections: tuple[Redirection, ...] = ()
    operands: tuple[Operand, ...] = ()
    """What it does with its arguments. That includes what it implies, such as the `.` of `rg x`, or the `b/a` of
    `cp a b`. It leaves out options that take no value, and the words of a command that it wraps."""
    folders: tuple[Word, ...] = (Word("."),)
    """Each folder in which its operands may start. `.` is where the script began, and a relative one starts there.
    One that is not known is an expansion."""
    shell_folders: tuple[Word, ...] = (Word("."),)
    """The same for its redirections, which the shell opens before `git -C` or `make -C` moves."""
    in_background: bool = False
    """Whether it may still run when the script has ended."""
    wrapper: "Command | None" = None
    """The command that runs it, such as `sudo`, `xargs` or `bash -c`."""
    role: Role | None = None
    """What kind of wrapper it is, if it runs other commands."""
    is_quotation: bool = False
    """Whether it is the `cat` of `"$(cat <<'EOF' ...)"`, which only quotes a text. That text is in the outer word."""

    @property
    def program(self) -> str | None:
        """The program's name in lower case, with no folder or `.exe`. None if it has no words, or `is_dynamic`."""
        if not self.words:
            return None
        word = self.words[0]
        if not word.is_literal and (word.may_split or re.search(r"[*?\[][^/]*$", word.pattern)):
            return None
        return re.split(r"[/\\]", word.text)[-1].lower().removesuffix(".exe")

    @property
    def is_dynamic(self) -> bool:
        """Whether its program is only known at run time, as in `$tool x`, `eval "$x"` and `curl x | sh`."""
        return bool(self.words) and self.program is None

    @property
    def text(self) -> str:
        """Its words, for a message."""
        return " ".join(word.text for word in self.words)


class Script(NamedTuple):
    """All that a command line may run."""

    commands: tuple[Command, ...] = ()
    """In the order of the text, except that a substitution comes before the command that holds it."""
    problem: str | None = None
    """Why it could not be read whole, as a clause such as "it has a syntax error". `commands` is then incomplete."""
    functions: tuple[str, ...] = ()
    """The names of the functions that it defines. Their bodies are among the commands."""
    evaluates_variables: bool = False
    """Whether it has arithmetic on variables or the like, where bash may take a variable's value for code."""
    guesses: tuple[tuple[Word, ...], ...] = ()
    """Rows of words that unknown programs are given, as in `ssh host 'git push'`. Any tail of a row may be a command,
    which `command_of` reads."""

    @property
    def is_whole(self) -> bool:
        return self.problem is None

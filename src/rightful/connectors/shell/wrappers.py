"""Programs that run another command, and what each of them runs.

A wrapper's options are listed in full. With one that is not listed, the command's start cannot be found, so what is run
counts as only known at run time.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rightful.connectors.shell.builtins import ANY_FOLDER, united
from rightful.connectors.shell.model import Assignment, Command, Role, Word, unknown_word
from rightful.connectors.shell.operands import FIND_ACTIONS, find_starts, invocation_of
from rightful.connectors.shell.options import Arguments, sort_arguments
from rightful.connectors.shell.words import escaped


class Wrapper(NamedTuple):
    """How one wrapper reads the words before its command. Options are separated by spaces."""

    flags: str = ""
    valued: str = ""
    skipped: int = 0
    """How many operands come before the command, as the duration does for `timeout`."""
    assigns: bool = False
    """Whether `NAME=value` may come before the command."""
    runs_nothing: str = ""
    """The flags with which it only looks the command up."""
    moves_to: str = ""
    detaches: bool = False
    role: Role = "other"


class Wrapped(NamedTuple):
    """What a wrapper runs: either a command's words or a script."""

    words: tuple[Word, ...] = ()
    script: Word | None = None
    assignments: tuple[Assignment, ...] = ()
    moves: tuple[Word, ...] = ()
    detaches: bool = False


WRAPPERS: Mapping[str, Wrapper] = {
    "builtin": Wrapper(role="transparent"),
    "busybox": Wrapper(),
    "command": Wrapper("-p -v -V", runs_nothing="-v -V", role="transparent"),
    "doas": Wrapper("-n", "-u"),
    "env": Wrapper("-i -0 -v --ignore-environment", "-u --unset -C --chdir", assigns=True, moves_to="-C --chdir"),
    "exec": Wrapper("-c -l", "-a"),
    "nice": Wrapper("-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n --adjustment", role="transparent"),
    "nohup": Wrapper(detaches=True),
    "setsid": Wrapper("-c -f -w --fork --wait", detaches=True),
    "stdbuf": Wrapper("", "-i -o -e --input --output --error", role="transparent"),
    "sudo": Wrapper(
        "-A -E -H -k -n -P -S --preserve-env --non-interactive",
        "-u --user -g --group -p --prompt -D --chdir",
        assigns=True,
        moves_to="-D --chdir",
    ),
    "time": Wrapper("-p -v", assigns=True, role="transparent"),
    "timeout": Wrapper(
        "-v --verbose --foreground --preserve-status", "-s --signal -k --kill-after", skipped=1, role="transparent"
    ),
    "xargs": Wrapper(
        "-0 -r -t -x --null --no-run-if-empty --verbose",
        "-I -n -L -P -d -s -E --max-args --max-procs --delimiter",
    ),
    "uv run": Wrapper(
        "-q -m --quiet --module --frozen --locked --no-sync --no-project --isolated --active --all-extras "
        "--all-groups --dev --no-dev --offline",
        "-p --python --with --extra --group --package --project --directory",
        moves_to="--directory",
        role="launcher",
    ),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec"), Wrapper(role="launcher")),
    "npx": Wrapper("-y --yes --no-install", "-p --package", role="launcher"),
    "uvx": Wrapper("-q --quiet", "-p --python --with --from", role="launcher"),
}
SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
_SHELL_FLAGS = re.compile(r"[-+][ceflnosuvxE]+|--(?:login|noprofile|norc|posix)")
_SYSTEM_PROGRAM = re.compile(r"(?:(?:/usr)?/bin/)?[a-z]+")
_ONLY_IN_BASH = re.compile(r"""\[\[|(?<!\$)\(\(|\$['"]|\{[^{}\s]*,""")
_PYTHON = re.compile(r"python[0-9.]*")
_ASSIGNMENT = re.compile(r"([^=]*)=")
_INPUT = unknown_word("$(cat)", may_split=True)
"""The words, or the script, that a program takes from its input."""


def _entry_of(command: Command) -> tuple[Wrapper, Sequence[Word]] | None:
    """Find a command's entry, and the words after the wrapper's name."""
    if entry := WRAPPERS.get(command.program or ""):
        return entry, command.words[1:]
    if len(command.words) > 1 and (entry := WRAPPERS.get(f"{command.program} {command.words[1].text}")):
        return entry, command.words[2:]
    return None


def role_of(command: Command) -> Role:
    """Say what kind of wrapper a command is."""
    # A project may have a `./time` or a `bin/sh` of its own.
    if not _SYSTEM_PROGRAM.fullmatch(command.words[0].text) and not _PYTHON.fullmatch(command.program or ""):
        return "other"
    if command.program in SHELLS:
        return "transparent"
    if _PYTHON.fullmatch(command.program or ""):
        return "launcher"
    found = _entry_of(command)
    return found[0].role if found else "other"


def wrapped_by(command: Command, *, input_text: Word | None) -> list[Wrapped]:
    """List what a command runs. `input_text` is what it can read from its input, where the script shows that."""
    arguments = command.words[1:]
    match command.program:
        case None:
            return []
        case "find":
            return _run_by_find(arguments)
        case "eval" if arguments:
            return [Wrapped(script=_as_script(arguments[1:] if arguments[0].text == "--" else arguments))]
        case "trap":
            return [Wrapped(script=word) for word in sort_arguments(arguments, valued=()).others[:-1][:1]]
        case "source" | "." if any(_is_input(word) for word in arguments[:2]):
            return [Wrapped(script=_INPUT)]
        case "alias" | "hash" | "enable" | "mapfile" | "readarray" | "compgen" | "fc" if _may_rebind(command):
            return [Wrapped(script=unknown_word(command.text))]
        case "git" if any(word.text.lower().startswith("alias.") for word in _git_settings(command)):
            return [Wrapped(script=unknown_word(command.text))]
        case "sh" | "dash" | "ash":
            return [_for_plain_shell(inner) for inner in _run_by_shell(arguments, input_text or _INPUT)]
        case program if program in SHELLS:
            return _run_by_shell(arguments, input_text or _INPUT)
        case program if _PYTHON.fullmatch(program):
            return _run_by_python(arguments)
    found = _entry_of(command)
    return _run_by_wrapper(command, *found) if found else []


def _git_settings(command: Command) -> list[Word]:
    return invocation_of(command).leading.values("-c --config-env")


def _for_plain_shell(inner: Wrapped) -> Wrapped:
    """Give up on a script with `[[ a || b ]]` or `((b))`, where a shell that is not bash runs `b`, or the like."""
    if inner.script and _ONLY_IN_BASH.search(inner.script.text):
        return Wrapped(script=unknown_word(inner.script.text))
    return inner


def _may_rebind(command: Command) -> bool:
    """Say whether a builtin gives a name to other code, or is given code to run."""
    if command.program == "fc":
        return True
    return any(not word.is_literal or re.search(r"=|^-\w*[pfCWF]", word.text) for word in command.words[1:])


def _as_script(words: Sequence[Word]) -> Word:
    text = " ".join(word.text for word in words)
    return Word(text) if all(word.is_literal for word in words) else unknown_word(text)


def _is_input(word: Word) -> bool:
    return bool(re.search(r"(^|/)(dev|proc)/|^-$", word.text))


def _run_by_wrapper(command: Command, entry: Wrapper, words: Sequence[Word]) -> list[Wrapped]:
    arguments = sort_arguments(words, valued=entry.valued.split(), stops_early=True)
    if arguments.has(f"{entry.runs_nothing} --help --version"):
        return []
    inner = arguments.others[entry.skipped :]
    assignments = []
    while entry.assigns and inner and (name := _ASSIGNMENT.match(inner[0].text)):
        assignments.append(Assignment(name[1], inner.pop(0).without_start(name.end())))
    own_words = words[: len(words) - len(inner)]
    known = f"{entry.flags} {entry.valued}".split()
    has_unknown_option = any(option.name not in known for option in arguments.options)
    if has_unknown_option and entry.role == "launcher":
        # A launcher has too many options to list. Its words are then those of any unknown program.
        return []
    is_unclear = any(word.may_split or word.kind == "glob" for word in own_words)
    is_unclear = is_unclear or any(word.may_become_option for word in arguments.others[: entry.skipped])
    if has_unknown_option or is_unclear or (inner and inner[0].text == "-"):
        return [Wrapped(script=unknown_word(command.text))]
    if command.program == "xargs":
        inner = _with_input(inner or [Word("echo")], arguments)
    if not inner:
        return []
    moves = tuple(arguments.values(entry.moves_to))
    return [Wrapped(tuple(inner), assignments=tuple(assignments), moves=moves, detaches=entry.detaches)]


def _with_input(words: list[Word], arguments: Arguments) -> list[Word]:
    """Put what xargs reads into the words of its command."""
    marks = arguments.values("-I")
    if not marks:
        return [*words, _INPUT]
    if not marks[-1].is_literal:
        return [_INPUT]
    replaced = [unknown_word(word.text) if marks[-1].text in word.text else word for word in words]
    # A later `-n` or `-L` turns `-I` off.
    return [*replaced, _INPUT] if arguments.has("-n -L --max-args") else replaced


def _run_by_shell(words: Sequence[Word], input_text: Word) -> list[Wrapped]:
    letters = ""
    rest = list(words)
    while rest and rest[0].is_literal and _SHELL_FLAGS.fullmatch(rest[0].text):
        flags = rest.pop(0).text
        if flags.startswith("--"):
            continue
        letters += flags
        for _ in range(flags.count("o")):
            if not rest or rest.pop(0).text not in ("pipefail", "errexit", "nounset", "xtrace"):
                return [Wrapped(script=_INPUT)]
    if rest and rest[0].text in ("--version", "--help"):
        return []
    if rest and rest[0].text == "--":
        rest.pop(0)
    elif rest and rest[0].text.startswith(("-", "+")):
        return [Wrapped(script=_INPUT)]
    if "c" in letters:
        return [Wrapped(script=word) for word in rest[:1]]
    if "s" in letters or not rest:
        return [Wrapped(script=input_text)]
    if _is_input(rest[0]) or rest[0].may_become_option:
        return [Wrapped(script=_INPUT)]
    return []


def _run_by_python(words: Sequence[Word]) -> list[Wrapped]:
    remaining = list(words)
    while remaining and remaining[0].text.startswith("-"):
        word = remaining.pop(0)
        if option := re.match(r"-[bBdEiIOPqsSuv]*m", word.text):
            module = [word.without_start(option.end())] if word.text[option.end() :] else []
            return [Wrapped((*module, *remaining))] if module or remaining else []
        if word.text in ("-W", "-X"):
            remaining = remaining[1:]
        elif not re.fullmatch(r"-[bBdEiIOPqsSuv]+|-[WX].+", word.text):
            break
    return []


def _run_by_find(words: Sequence[Word]) -> list[Wrapped]:
    wrapped = []
    starts = list(united(find_starts(words)))
    remaining = iter(words)
    for word in remaining:
        if word.text not in FIND_ACTIONS:
            continue
        inner: list[Word] = []
        for argument in remaining:
            if argument.text == ";" or (argument.text == "+" and inner and inner[-1].text == "{}"):
                break
            inner.append(argument)
        moves = (ANY_FOLDER,) if word.text.endswith("dir") else ()
        found = [path for argument in inner for path in _found_paths(argument, starts)]
        if found:
            wrapped.append(Wrapped(tuple(found), moves=moves))
    return wrapped


def _found_paths(word: Word, starts: list[Word]) -> list[Word]:
    """Put what `find` may have found in the place of `{}`: any path under each folder that it starts in."""
    if word.text != "{}":
        return [unknown_word(word.text) if "{}" in word.text else word]
    return [Word(f"{start.text}/{{}}", "expansion", f"{start.pattern or escaped(start.text)}/*") for start in starts]

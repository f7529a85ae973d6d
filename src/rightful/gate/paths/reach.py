"""How the programs that search or copy a folder go through it, by their options."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rightful.connectors.shell import Command
from rightful.connectors.shell.operands import invocation_of
from rightful.connectors.shell.options import Arguments, is_among, sort_arguments
from rightful.gate.paths.searches import Filter, Reach

_READ_FOLDERS = ("zip", "7z", "rsync", "scp", "ag", "ack")
"""Programs that may do anything with their words, and that read all of any folder among them."""
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_NEGATIONS = ("!", "-not")
_NO_EXCLUSION = Filter("", includes=False)
"""It matches nothing. It keeps its place, since grep reads all other files if its first filter is an exclusion."""


def reads_folders(command: Command) -> bool:
    """Say whether a program that the parser does not know reads all that is in the folders that it is given."""
    if command.program != "tar":
        return command.program in _READ_FOLDERS
    texts = [word.text for word in command.words[1:]]
    flags = [text for text in texts[:1] + [text for text in texts if text.startswith("-")] if text[:2] != "--"]
    return "--create" in texts or any("c" in letters for letters in flags)


def reach_of(command: Command) -> Reach:
    """Say which of a folder's files a command reads."""
    arguments = invocation_of(command).arguments
    match command.program:
        case "grep" | "egrep" | "fgrep":
            return Reach(
                filters=tuple(_grep_filters(arguments)),
                skips_binary=not arguments.has("-a --text --binary-files"),
                follows_links=arguments.has("-R --dereference-recursive"),
            )
        case "rg":
            return _ripgrep_reach(arguments)
        case "git":
            sees_all = arguments.has("--no-index --no-exclude-standard")
            return Reach(skips_ignored=not sees_all, skips_binary=not arguments.has("-a --text"))
        case "tar" | "rsync" | "diff":
            excluded = sort_arguments(command.words[1:], valued=["--exclude"]).values("--exclude")
            if arguments.has("--include --filter --anchored"):
                excluded = []
            filters = [_exclusion(word.text) for word in excluded]
            follows = command.program == "diff" or arguments.has("-h -L --dereference --copy-links")
            return Reach(filters=tuple(filters), follows_links=follows)
    return Reach(follows_links=command.program in ("zip", "scp") or arguments.has("-L --dereference"))


def _exclusion(glob: str) -> Filter:
    """Leave out a name. Programs other than ripgrep have no braces, and each has its own way with a slash."""
    if "/" in glob or "{" in glob:
        return _NO_EXCLUSION
    return Filter(glob, includes=False)


def _grep_filters(arguments: Arguments) -> Iterator[Filter]:
    for name, value in arguments.options:
        if value and name == "--exclude-dir":
            yield _exclusion(value.text)._replace(on_files=False)
        elif value and name == "--exclude":
            yield _exclusion(value.text)._replace(on_folders=False)
        elif name.startswith("--exclude-f"):
            yield _NO_EXCLUSION
        elif value and is_among(name, ["--include"]):
            yield Filter(value.text if value.kind != "expansion" else "*", on_folders=False)


def _ripgrep_reach(arguments: Arguments) -> Reach:
    names = [option.name for option in arguments.options]
    # Each `-u` lifts one more of its habits.
    lifted = names.count("-u") + names.count("--unrestricted")
    sees_ignored = lifted > 0 or any(name.startswith(("--no-ignore", "--ignore-file")) for name in names)
    globs = [word.text if word.kind != "expansion" else "*" for word in arguments.values("-g --glob --iglob")]
    return Reach(
        filters=tuple(Filter(glob.removeprefix("!"), includes=not glob.startswith("!")) for glob in globs),
        skips_ignored=not sees_ignored,
        # A type, such as `-t sh`, takes in its hidden files too.
        skips_hidden=lifted < 2 and not arguments.has("-. --hidden -t --type"),
        skips_binary=lifted < 3 and not arguments.has("-a --text --binary"),
        follows_links=arguments.has("-L --follow"),
    )


def reach_of_find(command: Command) -> Reach | None:
    """Say which files `find` hands on, by its tests on names. It is None if they are all empty."""
    texts = [word.text if word.kind != "expansion" else "*" for word in command.words[1:]]
    branches: list[list[str]] = [[]]
    for text in texts:
        if text in ("-o", "-or", ","):
            branches.append([])
        else:
            branches[-1].append(text)
    if len(branches) == 1 and "-empty" in texts and not set(texts).intersection(_NEGATIONS):
        return None
    tests = [_name_tests(branch) for branch in branches if branch[-1:] != ["-prune"]]
    negates_group = any(text in _NEGATIONS and after == "(" for text, after in pairwise(texts))
    filters = []
    if not negates_group and all(any(test.includes for test in branch) for branch in tests):
        filters += [test for branch in tests for test in branch if test.includes]
    if not negates_group and len(branches) == 1:
        filters += [test for branch in tests for test in branch if not test.includes]
    return Reach(filters=tuple(filters), follows_links="-L" in texts or "-follow" in texts)


def _name_tests(branch: Sequence[str]) -> list[Filter]:
    """Read the tests on names that come before the first action."""
    tests = []
    for before, text, glob in zip(["", *branch], branch, branch[1:], strict=False):
        if text.startswith(("-exec", "-ok", "-delete", "-print")):
            break
        if text in _NAME_TESTS and before not in _NEGATIONS:
            # In a path, `*` also takes slashes, so only the end of its last name is sure.
            last = glob.rpartition("/")[2]
            tests.append(Filter(last if "name" in text[:6] or "*" not in last else "*" + last.rpartition("*")[2]))
        elif text == "-name" and before in _NEGATIONS:
            tests.append(_exclusion(glob)._replace(on_folders=False))
    return tests

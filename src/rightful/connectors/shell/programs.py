"""What common programs do with their words. A program that is not here may do anything with any of them.

Options are written in one text, with spaces between them. An option that is not listed is taken to have no value.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rightful.connectors.shell.model import Use


class Program(NamedTuple):
    """How one program, or one of its subcommands, reads its arguments."""

    operands: Use
    """What it does with the words that are no options."""
    values: Mapping[Use, str] = {}
    """The options that take a value, by what is done with that value."""
    switches: Mapping[Use, str] = {}
    """The options that change what is done with the operands, as `-i` does for sed. The last entry that fits wins."""
    first: Use | None = None
    """What it does with its first operand, if that differs."""
    no_first: str = ""
    """The options that stand in for that first operand, as `-e` does for grep."""
    plain_script: re.Pattern[str] | None = None
    """For a program with a language, the scripts that name no file and run no command."""
    copies: bool = False
    """Whether its last operand, or the value of `-t`, is where the others go."""
    default: str = ""
    """The operand that it takes when none is given. A program that reads its input has it only in a search."""
    moves_to: str = ""
    """The options that name the folder in which it works."""
    same: tuple[str, ...] = ()
    """Groups of options that mean the same. A long option that is here is also known when it is cut short."""


_ADDRESS = r"(?:[0-9$,~+! ]|/(?:[^/\\\n]|\\.)*+/)*+"
_REPLACEMENT = r"s(?P<mark>[/|#,@:])(?:(?:(?!(?P=mark))[^\\\n]|\\.)*+(?P=mark)){2}[gipI0-9]*+"
_PLAIN_SED = re.compile(rf"(?:{_ADDRESS}(?:{_REPLACEMENT}|[aic][\\ ](?:\\\n|[^\n])*+|[pdqnNDPgGhHx={{}};\n]))*")
_PLAIN_AWK = re.compile(r"(?!.*(?:system|getline|@|(?<!\|)\|(?!\|)))(?:(?!print).)*+[^>]*+", re.S)

_RECURSIVE = "-r -R --recursive"
_GREP = Program(
    "read",
    first="text",
    no_first="-e --regexp -f --file",
    values={
        "text": "-e --regexp -A -B -C -m -d -D --after-context --before-context --context --max-count --directories "
        "--exclude --exclude-dir --label",
        "read": "-f --file --exclude-from",
        "filter": "--include",
    },
    switches={"search": f"{_RECURSIVE} --dereference-recursive -d --directories"},
    default=".",
)
_AWK = Program(
    "read",
    first="text",
    no_first="-f --file -e --source",
    values={"text": "-F -v", "unknown": "-f --file -e --source -i --include -l --load -E -o -p -d"},
    switches={"unknown": "-f --file -e --source -i --include -E"},
    plain_script=_PLAIN_AWK,
)
_TEXT = Program("text")
_READS = Program("read")
_LISTS = Program("list")
_COPY_VALUES: Mapping[Use, str] = {"text": "-S --suffix", "write": "-t --target-directory"}

PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(("echo", "printf", "true", "false", ":", "sleep", "seq", "expr", "tr", "yes", "pwd"), _TEXT),
    **dict.fromkeys(("basename", "dirname", "which", "type", "whoami", "id", "uname", "printenv", "nproc"), _TEXT),
    **dict.fromkeys(("exit", "return", "break", "continue", "wait", "shift", "set", "unset", "read", "let"), _TEXT),
    **dict.fromkeys(("export", "declare", "local", "readonly", "typeset", "popd", "ps", "pgrep", "whereis"), _TEXT),
    **dict.fromkeys(("test", "[", "[[", "cd", "pushd", "realpath", "readlink", "df"), _LISTS),
    **dict.fromkeys(("cat", "tac", "rev", "nl", "cmp", "comm", "paste", "od", "hexdump", "strings", "column"), _READS),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "zcat", "fold"), _READS),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    **dict.fromkeys(("awk", "gawk", "mawk"), _AWK),
    "ls": Program("list", {"text": "-I --ignore -w --width"}, default="."),
    "du": Program("list", {"text": "-d --max-depth -t -B --exclude", "read": "-X --files0-from"}, default="."),
    "tree": Program("list", {"text": "-L -I -P", "write": "-o"}, default="."),
    "stat": Program("list", {"text": "-c --format --printf"}),
    "file": Program("read", {"read": "-f --files-from -m --magic-file"}),
    "wc": Program("read", {"read": "--files0-from"}),
    "head": Program("read", {"text": "-n --lines -c --bytes"}),
    "tail": Program("read", {"text": "-n --lines -c --bytes -s --pid"}),
    "cut": Program("read", {"text": "-d --delimiter -f --fields -c --characters -b --bytes"}),
    "date": Program("text", {"text": "-d --date", "read": "-f --file", "list": "-r --reference"}),
    "base64": Program("read", {"text": "-w --wrap", "write": "-o --output"}),
    "uniq": Program("write", {"text": "-f -s -w"}, first="read"),
    "sort": Program(
        "read",
        {
            "text": "-k --key -t --field-separator -S",
            "read": "--files0-from --random-source",
            "write": "-o --output -T --temporary-directory",
            "unknown": "--compress-program",
        },
    ),
    "diff": Program(
        "search",
        {"text": "-U -C -I -x --exclude --label", "search": "--from-file --to-file", "read": "-X --exclude-from"},
    ),
    "jq": Program("read", {"text": "--indent"}, first="text", no_first="-f --from-file"),
    "rg": Program(
        "search",
        first="text",
        no_first="-e --regexp -f --file --files",
        values={
            "text": "-e --regexp -A -B -C -m -t -T -r -j -M -d -E --after-context --before-context --context "
            "--max-count --type --type-not --replace --max-depth --color --sort",
            "read": "-f --file --ignore-file",
            "filter": "-g --glob --iglob",
            "unknown": "--pre --hostname-bin",
        },
        switches={"list": "--files"},
        default=".",
    ),
    "sed": Program(
        "read",
        first="text",
        no_first="-e --expression -f --file",
        values={"text": "-e --expression -l", "unknown": "-f --file"},
        switches={"write": "-i -I --in-place"},
        plain_script=_PLAIN_SED,
    ),
    "tee": Program("write"),
    "touch": Program("write", {"text": "-d --date -t", "list": "-r --reference"}),
    "mkdir": Program("write", {"text": "-m --mode"}),
    "truncate": Program("write", {"text": "-s --size", "list": "-r --reference"}),
    "rm": Program("remove", same=(_RECURSIVE, "-f --force", "-d --dir", "-v --verbose")),
    **dict.fromkeys(("rmdir", "unlink", "shred"), Program("remove")),
    # A mode such as `-w` looks like an option, so the mode or the owner is not told from the files.
    **dict.fromkeys(("chmod", "chown", "chgrp"), Program("remove", same=("-R --recursive",))),
    "cp": Program(
        "read",
        _COPY_VALUES,
        # Whoever has a link to a file can write it.
        switches={"search": f"{_RECURSIVE} -a --archive", "remove": "-l --link -s --symbolic-link"},
        copies=True,
        same=(_RECURSIVE, "-f --force"),
    ),
    "mv": Program("remove", _COPY_VALUES, copies=True, same=("-f --force",)),
    "ln": Program("remove", _COPY_VALUES, copies=True, same=("-f --force", "-s --symbolic")),
    "install": Program("unknown", _COPY_VALUES, copies=True),
    "rsync": Program("unknown", {"text": "--exclude"}, copies=True),
    "tar": Program("unknown", {"text": "--exclude"}),
    **dict.fromkeys(("hg", "jj", "svn"), Program("unknown", {"text": "-m --message"})),
    **dict.fromkeys(("more", "yamllint"), _READS),
    "less": Program("read", {"write": "-o -O --log-file --LOG-FILE"}),
    "bat": Program("read", {"text": "-l --language -r --line-range", "unknown": "--pager"}),
    "yq": Program("read", switches={"write": "-i --inplace --in-place"}),
    "json.tool": Program("write", {"text": "--indent"}, first="read"),
    "make": Program("unknown", moves_to="-C --directory"),
    "pytest": Program("unknown", {"text": "-k -m"}),
    "gh": Program("unknown", {"text": "--title --body --notes --message --search --jq --comment -t -b"}),
    "curl": Program("unknown", same=("-X --request", "-d --data", "-k --insecure", "-o --output", "-T --upload-file")),
    "npm": Program("unknown", same=("-g --global", "-f --force")),
}

RUN_NO_WORDS = frozenset(
    {
        *("pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "playwright test", "cargo test"),
        *("ruff", "mypy", "eslint", "prettier", "tsc", "man", "patch", "apply_patch", "applypatch"),
        *("pip install", "pip show", "pip uninstall", "uv add", "npm install", "pnpm add", "yarn add", "cargo add"),
    }
)
"""Programs, alone or with their first word, that may do anything with a file, and take no word for a command."""
INSTALLED = frozenset({"dd", "docker", "git", "mkfs", "rm", "rsync", "scp", "ssh", "su", "sudo"})
"""Programs that come with a system. A project's `tests/ssh` or `mkfs_test.py` is only named after one."""

INTERPRETERS = re.compile(r"python[0-9.]*|node|deno|bun|ruby|perl|php")
"""Programs whose words and input may be code in another language."""
STARTS_A_PROCESS = re.compile(r"system|exec|spawn|popen|subprocess|child_process|Command|passthru|\bqx\b|%x", re.I)
"""What such code says when it runs a command."""

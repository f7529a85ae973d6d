"""What git's commands do with their words. A revision cannot be told from a path, so both count as paths."""

from collections.abc import Mapping

from rightful.connectors.shell.model import Use
from rightful.connectors.shell.programs import Program

GIT = Program(
    "unknown",
    {"unknown": "-c --config-env --git-dir --work-tree --namespace --attr-source --super-prefix"},
    moves_to="-C",
)
"""The options before the command."""

_FORCE = "-f --force"
_HISTORY: Mapping[Use, str] = {
    "text": "-S -G -n --grep --author --committer --since --until --after --before --max-count",
    "read": "-O",
    "write": "--output",
}
_MESSAGE: Mapping[Use, str] = {"text": "-m --message", "read": "-F --file"}
_NAMES = Program("text")

GIT_COMMANDS: Mapping[str, Program] = {
    **dict.fromkeys(("log", "show", "shortlog", "reflog", "rev-list"), Program("read", _HISTORY)),
    **dict.fromkeys(("status", "ls-files", "ls-tree", "check-ignore", "rev-parse"), Program("list")),
    **dict.fromkeys(("describe", "merge-base", "remote", "show-ref"), _NAMES),
    "diff": Program("read", _HISTORY, switches={"search": "--no-index"}),
    "blame": Program("read", {"text": "-L", "read": "--contents -S --ignore-revs-file"}),
    "cat-file": Program("read"),
    "add": Program("read", {"read": "--pathspec-from-file"}, same=(_FORCE, "-A --all")),
    "commit": Program(
        "read",
        {
            "text": "-m --message --author --date --trailer -C -c",
            "read": "-F --file -t --template --pathspec-from-file",
        },
        same=("-n --no-verify", "-a --all", "--amend"),
    ),
    "tag": Program("text", _MESSAGE, same=(_FORCE, "-d --delete")),
    "merge": Program("text", _MESSAGE),
    "notes": Program("text", _MESSAGE),
    "stash": Program(
        "write",
        {"text": "-m --message", "write": "--output"},
        first="text",
        same=("-u --include-untracked", "-a --all"),
    ),
    "branch": Program("text", same=(_FORCE, "-d --delete")),
    "switch": Program("text", same=(f"{_FORCE} --discard-changes",)),
    "checkout": Program("write", {"text": "-b -B"}, same=(_FORCE,)),
    "restore": Program("write", {"text": "-s --source"}),
    "reset": Program("list", same=("--hard",)),
    "rm": Program("remove", switches={"list": "--cached"}, same=(_FORCE,)),
    "mv": Program("remove", copies=True, same=(_FORCE,)),
    "clean": Program(
        "remove", {"text": "-e --exclude"}, switches={"list": "-n --dry-run"}, default=".", same=(_FORCE,)
    ),
    "push": Program(
        "unknown",
        {"text": "-o --push-option"},
        same=(_FORCE, "-d --delete", "-u --set-upstream", "--mirror", "--no-verify"),
    ),
    "grep": Program(
        "search",
        {"text": "-e -A -B -C -m", "read": "-f", "unknown": "-O --open-files-in-pager"},
        first="text",
        no_first="-e -f",
        default=".",
    ),
}

"""What may be a path in a text that is not parsed: code in another language, a patch, or a script with an error."""

from collections.abc import Iterator

_QUOTES = str.maketrans(dict.fromkeys("'\"`", "\0"))
_NO_QUOTES = str.maketrans(dict.fromkeys("'\""))
_BETWEEN_WORDS = str.maketrans(dict.fromkeys("'\"`;&|<>(){},=", " "))
_WITHIN_OPTION = str.maketrans(dict.fromkeys("=,:@", "\0"))
_DIFF_HEADERS = ("--- ", "+++ ", "rename from ", "rename to ", "copy to ", "diff --git ")
_CODEX_MARKERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def quoted_in(code: str) -> list[str]:
    """List the texts between any two quotation marks on a line."""
    lines = code.translate(_QUOTES).splitlines()
    return _unique([text.rstrip("\\") for line in lines for text in line.split("\0")[1:-1]])


def words_in(text: str) -> list[str]:
    """List all that may be a word, whether a quotation mark or a backslash ends it, joins it or is part of it."""
    readings = [text, text.translate(_NO_QUOTES).replace("\\", ""), text.replace("\\", "/")]
    words = [word for reading in dict.fromkeys(readings) for word in reading.translate(_BETWEEN_WORDS).split()]
    return _unique([*words, *quoted_in(text)])


def values_within(word: str) -> list[str]:
    """List the parts of a word that may name a file, as in `of=FILE`, `@FILE`, `FILE:/mnt` or `-oFILE`."""
    parts = word.translate(_WITHIN_OPTION).split("\0")
    if word.startswith("-") and not word.startswith("--"):
        parts.append(word[2:])
    return [part for part in _unique(parts) if part != word and not part.startswith("//")]


def patched_by(patch: str) -> Iterator[str]:
    """Yield the files that a unified diff, or a patch for Codex's `apply_patch`, changes."""
    yield from files_in_codex_patch(patch)
    for line in patch.splitlines():
        for header in _DIFF_HEADERS:
            if line.lstrip().startswith(header):
                names = line.lstrip().removeprefix(header).partition("\t")[0].strip()
                for name in names.split() if header == "diff --git " else [names]:
                    name = name.strip('"')
                    if name != "/dev/null":
                        yield name[2:] if name.startswith(("a/", "b/")) else name


def files_in_codex_patch(patch: str) -> tuple[str, ...]:
    """List the files that a patch makes, changes, moves or removes. Codex ignores the space around a marker's line."""
    lines = (line.strip() for line in patch.split("\n"))
    return tuple(line.partition(":")[2].strip() for line in lines if line.startswith(_CODEX_MARKERS))


def _unique(texts: list[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]

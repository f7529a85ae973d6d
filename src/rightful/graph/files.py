"""Reading and writing users' RDF files. Reading fetches nothing, and writing replaces a file only with a whole one."""

import codecs
import gzip
import io
import mmap
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyoxigraph as ox

from rightful.core import text_files
from rightful.core.errors import BadInput, StorageFailure, suggest
from rightful.core.resources import JOURNAL_FILE
from rightful.graph import screening

FORMATS = {
    "turtle": ox.RdfFormat.TURTLE,
    "ntriples": ox.RdfFormat.N_TRIPLES,
    "jsonld": ox.RdfFormat.JSON_LD,
    "rdfxml": ox.RdfFormat.RDF_XML,
    "trig": ox.RdfFormat.TRIG,
    "nquads": ox.RdfFormat.N_QUADS,
    "n3": ox.RdfFormat.N3,
}
_FORMAT_OF_EXTENSION = {
    **{rdf_format.file_extension: rdf_format for rdf_format in FORMATS.values()},
    "json": ox.RdfFormat.JSON_LD,
    "xml": ox.RdfFormat.RDF_XML,
    "owl": ox.RdfFormat.RDF_XML,
}
_TABLE_EXTENSIONS = ("csv", "tsv", "xlsx", "xls", "ods", "parquet")
_GZIP_SIGNATURE = b"\x1f\x8b"

MAX_EXPANSION = 500
"""How many times its size a gzip stream may unpack to. Real data stays far below."""
EXPANSION_FLOOR = 16 << 20
"""The bytes that any gzip stream may unpack to, however small it is."""
MAX_DECODED_BYTES = 16 << 20
"""The most that is held in memory to find its encoding. A larger file is streamed, and must be UTF-8."""


def format_named(name: str) -> ox.RdfFormat:
    """Return the RDF format that has this name or extension, in any spelling such as `JSON-LD` or `RDF/XML`."""
    key = name.lower().replace("-", "").replace("/", "")
    rdf_format = FORMATS.get(key) or _FORMAT_OF_EXTENSION.get(key)
    if rdf_format is None:
        message = f"{name!r} is not a format.{suggest(key, FORMATS)} The formats are {', '.join(FORMATS)}."
        raise BadInput("unknown-format", message)
    return rdf_format


def format_of(path: Path) -> ox.RdfFormat:
    """Return the format that a file's extension names, or else Turtle, which also reads N-Triples."""
    return _FORMAT_OF_EXTENSION.get(extension_of(path), ox.RdfFormat.TURTLE)


def extension_of(path: Path) -> str:
    """Return a file's extension in lower case, with no dot. That of `data.ttl.gz` is `ttl`."""
    return path.name.lower().removesuffix(".gz").rpartition(".")[2]


def refuse_table_name(path: Path, *, advice: str) -> None:
    """Raise BadInput if a file's name promises a table, such as a workbook, that the caller cannot write."""
    extension = extension_of(path)
    if extension in _TABLE_EXTENSIONS:
        raise BadInput("unknown-format", f"Cannot write {path} as .{extension}. {advice}", file=str(path))


def is_regular(path: Path) -> bool:
    """Say whether a path is that of an ordinary file, which unlike a pipe can be read again and has an end."""
    try:
        return path.is_file()
    except OSError:
        return False


def is_plain(path: Path) -> bool:
    """Say whether a file is Turtle or N-Triples that needs no screening, so that any parser may be given it."""
    if path.suffix not in (".nt", ".ttl") or not is_regular(path) or not path.stat().st_size:
        return False
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content[:2] != _GZIP_SIGNATURE and content.find(screening.TRIPLE_TERM) < 0


def read(path: Path, prefixes: dict[str, str] | None = None) -> Iterator[ox.Quad]:
    """Yield the statements of a file, compressed or not. It shares no blank node with another file.

    Once it has been read to its end, the prefixes that it declares are added to `prefixes`.
    """
    file = str(path)
    try:
        with path.open("rb") as raw:
            stream = _unpacked(raw)
            if format_of(path) != ox.RdfFormat.RDF_XML:  # XML declares its own encoding.
                stream = _as_utf8(stream)
            skip_byte_order_mark(stream)
            declared = yield from screening.statements(stream, format_of(path), base=path.absolute().as_uri())
        if prefixes is not None:
            prefixes.update(declared)
    except screening.Refusal as refusal:
        raise BadInput("refused-rdf", f"{path} {refusal}.", file=file) from None
    except MemoryError:
        # The parser also raises this when its buffer is full.
        message = f"{path} holds a term longer than the limit of 16 MiB, or is too large for the memory."
        raise BadInput("too-large", message, file=file) from None
    except SyntaxError as error:
        message = f"{path} is not valid {format_of(path).name}: {error.msg}"
        if extension_of(path) in _TABLE_EXTENSIONS:
            message = (
                f"{path} is a table, and RDF is needed here. Write it as Turtle, or join it in pandas: "
                "see docs/guides/query.md. To take its rows as events, use `rightful run`."
            )
        raise BadInput("bad-rdf", message, file=file) from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput("unreadable", f"Cannot read {path}: {reason}.", file=file) from error


def skip_byte_order_mark(stream: io.BufferedReader) -> None:
    """Move past the mark with which some editors start a UTF-8 file. The RDF parsers refuse it."""
    if stream.peek(len(codecs.BOM_UTF8)).startswith(codecs.BOM_UTF8):
        stream.read(len(codecs.BOM_UTF8))


def _as_utf8(stream: io.BufferedReader) -> io.BufferedReader:
    """Return a stream of the same text in UTF-8. What cannot be decoded is left for the parser to place."""
    start = stream.read(MAX_DECODED_BYTES + 1)
    if len(start) <= MAX_DECODED_BYTES and not start.isascii() and (text := text_files.decode(start)):
        start = str(text).encode()
    return io.BufferedReader(_ResumedReader(start, rest=stream))


class _ResumedReader(io.RawIOBase):
    """Gives the bytes that were already taken from a stream, and then the rest of it."""

    def __init__(self, start: bytes, *, rest: io.BufferedReader) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto(buffer)


def _unpacked(raw: io.BufferedReader) -> io.BufferedReader:
    """Return a stream of a file's content, which is unpacked as it is read if the file is compressed."""
    if not raw.peek(len(_GZIP_SIGNATURE)).startswith(_GZIP_SIGNATURE):
        return raw
    packed = _CountingReader(raw)
    return io.BufferedReader(_CountingReader(gzip.GzipFile(fileobj=packed), packed=packed))


class _CountingReader(io.RawIOBase):
    """Counts the bytes that pass. Given the reader of the `packed` bytes that they come from, it also bounds them."""

    def __init__(self, stream: io.BufferedIOBase, packed: "_CountingReader | None" = None) -> None:
        self._stream = stream
        self._packed = packed
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self.count += size
        if self._packed and self.count > max(EXPANSION_FLOOR, MAX_EXPANSION * self._packed.count):
            reason = f"unpacks to more than the limit of {MAX_EXPANSION} times its size. Unpack it first"
            raise screening.Refusal(reason)
        return size


def refuse_journal(path: Path) -> None:
    """Raise BadInput if writing to a path would overwrite a store's journal."""
    if path.resolve().name.startswith(JOURNAL_FILE):
        raise BadInput("unwritable", f"{path} is a store's journal. Write to another file.", file=str(path))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a stream whose content is written to the file if the block raises nothing. A name in .gz is compressed."""
    is_special = path.exists() and not path.is_file()
    refuse_journal(path)
    try:
        if is_special:
            # A pipe or /dev/null must not be replaced, so it is written directly.
            with _open_for_writing(path, shown_as=path) as raw, _packed_if_named_so(raw, path) as stream:
                yield stream
        else:
            with _draft_of(path) as raw, _packed_if_named_so(raw, path) as stream:
                yield stream
    except OSError as error:
        raise StorageFailure("unwritable", f"Cannot write {path}: {error}", file=str(path)) from error


@contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    """Write a new file beside this one, and put it in its place once it is whole and on the disk."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    raw = _open_for_writing(draft, shown_as=path)
    try:
        with raw:
            if target.is_file():
                shutil.copymode(target, draft)
            yield raw
            raw.flush()
            os.fsync(raw.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _open_for_writing(path: Path, *, shown_as: Path) -> IO[bytes]:
    try:
        return path.open("wb")
    except OSError as error:
        raise BadInput("unwritable", f"Cannot write {shown_as}: {error.strerror}.", file=str(shown_as)) from error


@contextmanager
def _packed_if_named_so(raw: IO[bytes], path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() != ".gz":
        yield raw
        return
    # With no name and no time in its header, the same content gives the same file.
    packed: Any = gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=raw, mtime=0)
    with packed:
        yield packed

"""The process that opens the index. A query cannot be interrupted and can crash, so it runs where it can be ended.

Requests arrive on standard input and replies leave on standard output, as pickles. The worker holds the index's lock
while it works, gives it up when idle or when another waits, and ends at once when its parent does.
"""

import os
import pickle
import queue
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.graph.shacl.engines import text_of
from rightful.graph.sparql.results import Result, document
from rightful.graph.sparql.text import KNOWN_PREFIXES, check_offline, code_of
from rightful.graph.turtle import term_of, value_of
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.ledger.index.asking import OUT_OF_MEMORY, Request, busy, out_of_memory
from rightful.ledger.index.following import Followed
from rightful.ledger.index.server import Server
from rightful.ledger.index.store import FOLDER, IndexStore

_IDLE = 1.0
_POLL = 0.02
_ROWS = 1000
_QUERY_FAULT = re.compile("SELECT projection|custom function", re.IGNORECASE)  # Any other fault is the store's.
_FROM = re.compile("(fr)o(m)", re.IGNORECASE)
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "COPY", "MOVE", "ADD"}


def _send(*reply: object, more: bool = False) -> None:
    """With `more`, another reply follows at once, and the caller need not wake for this one."""
    try:
        pickle.dump(reply, sys.stdout.buffer)
        if not more:
            sys.stdout.buffer.flush()
    except OSError:  # The parent is gone. That must not be taken for damage to the index.
        os._exit(0)


def _value(term: object) -> object:
    try:
        return value_of(term)
    except (ValueError, ArithmeticError):  # Ill-formed, or out of Python's range.
        return text_of(term)


def _solve(store: ox.Store, request: Request) -> Result:
    given = {ox.Variable(name): term_of(text) for name, text in request.terms.items()}

    def attempt(text: str) -> Result:
        check_offline(text, request.prefixes)
        return store.query(text, prefixes=request.prefixes, substitutions=given)

    try:
        return attempt(request.text)
    except RuntimeError as error:
        # Oxigraph binds only what is in scope, and in ASK or CONSTRUCT a parameter that only a FILTER uses is not.
        if "projection" in str(error):
            with suppress(SyntaxError):
                return attempt(f"{request.text}\nVALUES ({' '.join(map(str, given))}) {{ ({'UNDEF ' * len(given)}) }}")
        raise


def _check_dataset(request: Request) -> None:
    """Refuse FROM, which Oxigraph answers from an empty graph. Misspelt, the word parses unless it is the keyword."""
    if _FROM.search(request.text):
        try:
            ox.Store().query(_FROM.sub(r"\1q\2", request.text), prefixes=request.prefixes)
        except SyntaxError:
            raise BadInput("no-such-dataset", "The store is one graph with no name. Leave out FROM.") from None


def _send_rows(rows: Iterator[object], max_rows: int | None) -> None:
    wanted = islice(rows, max_rows)
    while batch := list(islice(wanted, _ROWS)):
        _send("rows", batch, more=len(batch) < _ROWS)
    if next(rows, None) is not None:
        _send("cut")


def _send_result(result: Result, request: Request) -> None:
    """This knows nothing of where the result came from."""
    if request.formats is not None:
        _send("document", document(result, request.formats, request.max_rows, request.max_bytes), more=True)
    elif isinstance(result, ox.QueryBoolean):
        _send("boolean", bool(result), more=True)
    elif isinstance(result, ox.QueryTriples):
        _send_rows((f"{triple} .\n" for triple in result), request.max_rows)
    else:
        _send("columns", [variable.value for variable in result.variables], more=True)
        convert = text_of if request.as_text else _value
        _send_rows(([None if t is None else convert(t) for t in row] for row in result), request.max_rows)


def _progress(done: int, total: int) -> None:
    _send("progress", done, total)


def _evaluate(store: ox.Store, request: Request) -> None:
    _send("started", 0)
    with _blaming_the_query(request):
        result = _solve(store, request)
        if request.formats is not None:
            _check_dataset(request)
        _send_result(result, request)


def _ask_server(server: Server, journal: Journal, request: Request) -> None:
    from rightful.graph.sparql.portable import portable
    from rightful.ledger.index.client import Client
    from rightful.ledger.index.remote import RemoteIndex

    index = RemoteIndex(client := Client(server), journal)
    if request.discard:
        return index.discard()
    _send("started", 0)  # Checking runs the query on an empty store, which can take any time too.
    with _blaming_the_query(request):
        query = portable(request.text, request.prefixes, request.terms, request.max_rows)
    terms = {name: term_of(text) for name, text in request.terms.items()}
    for _ in range(3):
        _send("waiting")
        graph, behind = index.current(_progress)
        _send("started", behind)
        result = client.solve(query, graph, terms, request.max_rows)
        if index.stands(graph):
            try:
                return _send_result(result, request)
            except SyntaxError as error:
                raise client.failure("index-not-sparql", f"sent a term that is not RDF: {error}") from None
    raise busy()


@contextmanager
def _blaming_the_query(request: Request) -> Iterator[None]:
    try:
        yield
    except (SyntaxError, UnicodeError) as error:
        if _UPDATES.intersection(code_of(request.text).upper().replace("{", " ").split()):
            raise BadInput("read-only", "A query cannot change the store. Use SELECT, ASK or CONSTRUCT.") from None
        problem = " ".join(str(error).split())[:300]
        if "Prefix not found" in problem:
            problem = (
                f"{problem.partition(': ')[0]}: an unknown prefix. Declare it, or use {', '.join(KNOWN_PREFIXES)}."
            )
        raise BadInput("bad-query", f"This is not a SPARQL query: {problem}") from None
    except RuntimeError as error:
        if not _QUERY_FAULT.search(str(error)):
            raise
        hint = " List each parameter after SELECT." if "projection" in str(error) else ""
        raise BadInput("bad-query", f"This query cannot be run: {str(error).rstrip('.')}.{hint}") from None


class Worker:
    def __init__(self, location: Location, folder: Path) -> None:
        self._location = location
        self._journal, self._index = Followed(location), IndexStore(folder)
        self._current: ox.Store | None = None  # The store, if it holds all that the journal had when it was opened.
        # Whoever waits for the lock holds the turn. That tells the holder to let go, and keeps it from cutting in.
        self._lock = FileLock(folder / f"{FOLDER}.lock", mode=0o600)
        self._turn = FileLock(folder / f"{FOLDER}.turn", mode=0o600)

    def serve(self, requests: "queue.Queue[Request]") -> None:
        last = looked = 0.0
        while True:
            if self._lock.is_locked and time.monotonic() - looked >= _POLL:
                looked = time.monotonic()
                if looked - last > _IDLE or self._awaited():
                    self._current = None
                    self._index.close()
                    self._lock.release()
            if self._current is None:
                self._journal.close()
            with suppress(queue.Empty):
                request = requests.get(timeout=_POLL if self._lock.is_locked else None)
                try:
                    self._answer(request)
                    _send("end")
                except RightfulError as error:
                    _send("error", type(error), error.code, error.message)
                except (OSError, RuntimeError) as error:
                    _send("error", StorageFailure, "index", f"The index in {self._location.folder} failed: {error}")
                last = time.monotonic()

    def _awaited(self) -> bool:
        try:
            with self._turn.acquire(blocking=False):
                return False
        except (Timeout, OSError):
            return True

    def _take_turn(self, wait: float | None) -> None:
        """An idle holder needs a moment to let go, so the wait is never shorter than that."""
        deadline = None if wait is None else time.monotonic() + max(wait, _IDLE)
        try:
            with self._turn.acquire(deadline and max(0, deadline - time.monotonic()), _POLL):
                self._lock.acquire(deadline and max(0, deadline - time.monotonic()), _POLL)
        except Timeout:
            raise busy() from None

    def _answer(self, request: Request) -> None:
        plain = not (request.discard or request.server or request.suspect)
        if plain and self._current is not None and self._journal.unchanged():
            with suppress(OSError, RuntimeError):
                return _evaluate(self._current, request)
        self._current, journal = None, self._journal.open()
        if not self._lock.is_locked and (request.discard or not request.server):
            self._take_turn(request.wait)
        if request.discard:
            self._index.delete()
        if request.server:
            return _ask_server(request.server, journal, request)
        if request.discard:
            return None
        if request.suspect and not self._index.suspect(journal):
            raise out_of_memory()
        # Leaving the block drops the traceback, and with it the last reference to the damaged store.
        with suppress(OSError, RuntimeError):
            return self._attempt(journal, request)
        self._current = None
        self._index.delete()
        return self._attempt(journal, request)

    def _attempt(self, journal: Journal, request: Request) -> None:
        _send("waiting")
        self._current = self._index.current(journal, _progress)
        _evaluate(self._current, request)


def _listen(requests: "queue.Queue[Request]") -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _watch(parent: int, memory: int) -> None:
    """End with the parent even if a fork of it still holds the pipe, and before a query takes the machine's memory."""
    usage = Path("/proc/self/statm")
    while os.name != "posix" or os.getppid() == parent:
        with suppress(OSError):
            pages = int(usage.read_text().split()[1])
            if pages > min(memory // os.sysconf("SC_PAGE_SIZE"), os.sysconf("SC_PHYS_PAGES") // 2):
                os._exit(OUT_OF_MEMORY)
        time.sleep(0.1)
    os._exit(0)


def main(parent: str, memory: str) -> None:
    os.umask(0o077)
    requests: queue.Queue[Request] = queue.Queue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    threading.Thread(target=_watch, args=[int(parent), int(memory)], daemon=True).start()
    try:
        Worker(Location.of(os.environ["RIGHTFUL_STORE"]), Path(os.environ["RIGHTFUL_INDEX_IN"])).serve(requests)
    except Exception as error:
        _send("error", StorageFailure, "index", f"The index failed: {error!r}")
    finally:
        os._exit(1)  # An orderly exit would abort on the lock of standard input, which the listener holds.


if __name__ == "__main__":
    main(*sys.argv[1:])

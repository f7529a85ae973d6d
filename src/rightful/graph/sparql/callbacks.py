"""Running a query that calls functions written in Python.

Oxigraph takes any exception in such a function for an error of the expression. Ctrl-C would then be lost, and the
rule's answer would be wrong. So a signal that ends the program waits until the row is worked out.
"""

import signal
import threading
from typing import Any

import pyoxigraph as ox

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def first_value(store: ox.Store, query: str, **options: Any) -> Any:
    """Return the first column of a query's first row. The options are those of `Store.query`."""
    received: list[int] = []
    handlers = {}
    try:
        # Python runs signal handlers on the main thread alone.
        if threading.current_thread() is threading.main_thread():
            for number in _ENDING_SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    handlers[number] = handler
                    signal.signal(number, lambda arrived, _: received.append(arrived))
        rows: Any = store.query(query, **options)
        return next(rows)[0]
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for arrived in received:
            handlers[signal.Signals(arrived)](arrived, None)

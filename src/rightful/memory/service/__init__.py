"""The part of memory that does I/O. `Memory` is its front, and hands its session to the functions of these files.

| File              | Holds                                                        |
|-------------------|--------------------------------------------------------------|
| `memory.py`       | `Memory`, which `Ledger.memory` returns                      |
| `batches.py`      | Checking a batch of operations, and submitting it            |
| `beliefs.py`      | Reading what a branch believes, and merging another's claims |
| `decisions.py`    | Building a packet, and asking a model                        |
| `own_replies.py`  | Recording the agent's own reply                              |
| `resume.py`       | Gathering what a new session needs, within a budget          |
| `open_items.py`   | Finding open dissent, and the beliefs that need review       |
| `reviews.py`      | Counting those beliefs on many branches at once              |
| `agreements.py`   | Making an agreement, and reading those in force              |
| `witnesses.py`    | Reading assessments and return paths                         |
| `checks.py`       | Hashing the files of a check                                 |
| `freshness.py`    | Reading those files again before use, and recording changes  |
| `roots.py`        | How a check names the folder of its files                    |
| `file_digests.py` | Hashing a file safely, and remembering large files' digests  |
| `impact.py`       | Adding effects, recipients and doubts to `impact`            |
| `handoffs.py`     | Writing and reading handoff files                            |
| `recall.py`       | Answering a question with records, and how each stands       |
| `relevance.py`    | Scoring a branch's records against a question                |
| `meanings.py`     | Their vectors, if an embedding is configured                 |
| `search.py`       | Finding claims that have every one of some words             |
| `search_index.py` | The file that recall and search read                         |
| `search_rows.py`  | Its tables, and writing records into them                    |

Each function takes a session and the full name of a branch, `ACTOR/BRANCH`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rightful.memory.service.memory import Memory

__all__ = ["Memory"]


def __getattr__(name: str) -> "type[Memory]":
    """Import `Memory` on first use. The gate needs only `freshness.py`, and the hook must start quickly."""
    if name != "Memory":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rightful.memory.service.memory import Memory

    return Memory

"""The index: the journal's triples, the loads in force and the ontology, for queries.

It is on disk or in a SPARQL server, and no decision reads it.
Only a worker process opens the index, so that a query can be ended. In the caller's process:

- `service.py` starts the worker, sends it queries, and ends it when one takes too long.
- `messages.py` has what the two processes say to each other.
- `reads.py` reads from the header of a library's question which records it needs.
- `warming.py` has a server's index catch up between queries.
- `server.py` reads the settings that name a SPARQL server.

In the worker:

- `worker.py` is the main loop. It decides when to catch up, and when to build the index again.
- `evaluation.py` runs one query, and sends its result.
- `lock.py` lets the workers of several processes take turns at one index.
- `journal_watch.py` notices whether the journal has changed since the last query.
- `embedded.py` keeps the embedded index, on disk, up with the journal.
- `remote.py` does the same for the index in a server, which `sparql_client.py` talks to. `remote_editor.py` lets hosts
  take turns at changing it, and `blank_nodes.py` spells blank nodes for it.
- `partial.py` keeps the partial index, which has only what questions have needed. `excerpts.py` finds those records.
- `release.py` tells an index of this release from one of another.
- `holdings.py` describes the part of an index that can change, and `store_editor.py` changes it on disk.
- `upkeep.py` keeps the present state in that part, with `notes.py`, and `loaded.py` keeps the loads in it.
"""

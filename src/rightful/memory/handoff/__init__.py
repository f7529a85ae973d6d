"""Handing a branch of memory to another store.

| File          | Holds                                                       |
|---------------|-------------------------------------------------------------|
| `steps.py`    | The form in which records travel                            |
| `export.py`   | Turning a branch into steps                                 |
| `file.py`     | Turning steps into the bytes of a file, and checking them   |
| `importer.py` | The handler that turns one step back into records           |

`service/handoffs.py` reads and writes the files.
"""

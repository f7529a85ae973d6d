"""Reads a store for the explorer's pages. Nothing here writes, and nothing here knows of HTTP or HTML.

| File             | Reads                                                                |
|------------------|----------------------------------------------------------------------|
| `decisions.py`   | Everything that was decided                                          |
| `decided.py`     | The decisions in one entry, with the words by which they are found   |
| `particulars.py` | What a decision's row says                                           |
| `search.py`      | The words of a search, and how they are compared                     |
| `followups.py`   | What came of a call, an action or a request                          |
| `pulse.py`       | Whether the store has changed, and how many requests wait            |
| `dossier.py`     | All that there is to say about one record                            |
| `touched.py`     | What rests on a record, as the rows of a page                        |
| `trails.py`      | One way down through a record's cone                                 |
| `lines.py`       | Any record as one line                                               |
| `waiting.py`     | Requests and their answers                                           |
| `entities.py`    | The list of entities                                                 |
| `cases.py`       | An entity's signals, aggregates and actions under each purpose       |
| `thresholds.py`  | The values at which a purpose acts, with `comparisons.py`            |
| `commitments.py` | Resolutions and contracts                                            |
| `branches.py`    | The branches of memory                                               |
| `tool_use.py`    | Transcripts, and what conversations granted                          |
| `trials.py`      | The policies in shadow, measured against their bars                  |
| `minted.py`      | The records of a few classes, from the journal and not from an index |
"""

"""Readers of the outside world. They report what arrived and decide nothing, and they import none of the modules.

Rows of events, for an ingestion:

- `rows`: `read_rows`, which opens a file and finds its format. Start here.
- `chunks`: from a file or a pipe to chunks of bytes, unpacking gzip and UTF-16.
- `lines`: from chunks to numbered lines of text.
- `columns`: the names of a table's columns, in any format.
- `csv_cells`, `csv_rows`: from a line to its cells, and from a table to rows.
- `json_rows`: rows from JSON Lines, from a JSON array, and from a Python mapping.
- `nested_rows`: rows that lie within a JSON object.
- `sheets`, `workbook_rows`: from a workbook to a sheet's cells, and from those to rows.
- `arrow_rows`, `data_frames`: rows from Parquet and Arrow, and from pandas and Polars.
- `typed_rows`: what the last two lines share, which is turning typed cells into JSON.

What agents have and what they did:

- `transcripts`: the logs of agents, in each format that is read.
- `roles`: the four roles that a message can come from.
- `tool_definitions`, `tool_lists`: one tool as its author describes it, and a file of such tools.
- `json_files`: a reader for a file that holds one JSON document.
- `skills`: SKILL.md files.
- `shell`: shell commands, and what each may run and touch.

Language models:

- `models`: what a model must offer, and a scripted one for tests.
- `chat`: a model behind an OpenAI-compatible endpoint.

Reading an agent's settings is mostly grading its tools, so that is in `rightful.harness.settings`.
"""

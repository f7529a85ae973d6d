"""The views of a record's trace. They come from the journal, and need no index."""

from rightful.algebra.traces import Trace, trace
from rightful.api.answers import Answers


class Traces(Answers):
    def trace(self, id: str | None = None) -> Trace:
        """How a record came to be, by default the latest action. The trace stays usable once the store is closed."""
        records, record = self._find(id)
        return trace(self._writer().view(), record, records)

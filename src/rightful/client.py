"""`Ledger`: it opens a session, and hands it to the services. A module is imported when it is first used."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, Unpack, overload

from rightful.algebra import as_of
from rightful.algebra import service as algebra
from rightful.algebra.ingestion.batches import BATCH_ROWS
from rightful.algebra.ingestion.inputs import Input
from rightful.algebra.ingestion.summary import IngestionSummary
from rightful.algebra.purpose import Purpose
from rightful.algebra.service import PurposeLike
from rightful.algebra.traces.views import Trace
from rightful.algebra.what_if import comparison
from rightful.algebra.what_if.comparison import ActionComparison
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.records import Record, Scalar
from rightful.demos import examples
from rightful.demos.examples import DEFAULT_EXAMPLE
from rightful.demos.scenes import Scene
from rightful.graph.reasoning.inconsistencies import Reasoned
from rightful.graph.shacl.violations import Report
from rightful.graph.sparql.library import Query
from rightful.graph.sparql.results import Document
from rightful.integrations.dask import choose_cluster
from rightful.journal.location import Location
from rightful.ledger import copying
from rightful.ledger.erasure import service as erasure
from rightful.ledger.erasure.service import Erasure
from rightful.ledger.index.asking import BEHIND, MAX_RESULT
from rightful.ledger.integrity import service as integrity
from rightful.ledger.integrity.anchors import Anchor
from rightful.ledger.integrity.audit import Audit
from rightful.ledger.integrity.replay import replay
from rightful.ledger.rdf import export as rdf_export
from rightful.ledger.rdf import query as rdf_query
from rightful.ledger.rdf import reason as rdf_reason
from rightful.ledger.rdf import validate as rdf_validate
from rightful.ledger.rdf.export import Exported, Part, Select
from rightful.ledger.rdf.query import Rows
from rightful.ledger.rdf.validate import TIMEOUT, Engine, Source, Threshold
from rightful.ledger.session import Clock, Session
from rightful.provenance import retractions
from rightful.provenance import why as explanations
from rightful.provenance.bundles import service as bundles
from rightful.provenance.bundles.file import Bundle
from rightful.provenance.explanation import Explanation
from rightful.provenance.retractions import Impact

if TYPE_CHECKING:
    import rdflib

    from rightful.algebra.arrows.service import Arrows
    from rightful.algebra.what_if.baselines import Baselines
    from rightful.contracts.service import Contracts
    from rightful.gate.history import Calls
    from rightful.gate.service import Gate
    from rightful.harness_client import Harness
    from rightful.memory.service import Memory
    from rightful.provenance.approvals.service import Approvals
    from rightful.provenance.tokens.service import Tokens


class Ledger:
    """A store, and all that can be done with it. Any number of threads and processes may use one store at once.

    Args:
        store: A folder or a postgresql:// address. The default is $RIGHTFUL_STORE, or else `.rightful`. The first
            write creates it.
        index: A SPARQL server for queries. The default is $RIGHTFUL_INDEX, or else none.
        clock: A function that gives the present time with its zone, in place of the system's clock.

    Raises:
        BadInput: `store` is neither a folder's name nor such an address.
    """

    def __init__(self, store: File | None = None, *, index: str | None = None, clock: Clock | None = None) -> None:
        self.session = Session(store, index=index, clock=clock)

    @property
    def location(self) -> Location:
        """Where the store is."""
        return self.session.location

    @property
    def folder(self) -> Path:
        """The store's folder. For a store in PostgreSQL, it is where this host keeps its indexes."""
        return self.session.folder

    @property
    def behind(self) -> int:
        """How many entries the index lacked at this thread's last query: none, unless it may not be written to."""
        return BEHIND.get()

    def close(self) -> None:
        """End the query worker, and close this thread's connection. The next call opens the store again."""
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def approvals(self) -> "Approvals":
        from rightful.provenance.approvals.service import Approvals

        return Approvals(self.session)

    @property
    def arrows(self) -> "Arrows":
        from rightful.algebra.arrows.service import Arrows

        return Arrows(self.session)

    @property
    def baseline(self) -> "Baselines":
        from rightful.algebra.what_if.baselines import Baselines

        return Baselines(self.session)

    @property
    def calls(self) -> "Calls":
        from rightful.gate.history import Calls

        return Calls(self.session)

    @property
    def contracts(self) -> "Contracts":
        from rightful.contracts.service import Contracts

        return Contracts(self.session)

    @property
    def harness(self) -> "Harness":
        from rightful.harness_client import Harness

        return Harness(self.session)

    @property
    def tokens(self) -> "Tokens":
        from rightful.provenance.tokens.service import Tokens

        return Tokens(self.session)

    def gate(
        self, policy: File, *, principal: str = "agent", conversation: str | None = None, create: bool = False
    ) -> "Gate":
        """A gate with a policy. A missing store is a failure and no clean slate, unless you ask to `create` it."""
        from rightful.gate.service import open_gate

        return open_gate(self.session, policy, principal=principal, conversation=conversation, create=create)

    def memory(self, branch: str) -> "Memory":
        from rightful.memory.service import Memory

        return Memory(self.session, branch)

    def declare(self, purpose: PurposeLike) -> Purpose:
        """Record a purpose, and register the entities that its file lists. `run` does this by itself."""
        return algebra.declare(self.session, purpose)

    def register(
        self,
        name: str,
        *,
        identifiers: Iterable[str] = (),
        attributes: Mapping[str, str | bool | float] | None = None,
        relationships: Mapping[str, str] | None = None,
    ) -> None:
        """Register an entity, or add to what is known of it. Each of `identifiers` will resolve to it."""
        algebra.register(
            self.session, name, identifiers=identifiers, attributes=attributes, relationships=relationships
        )

    def run(
        self,
        purpose: PurposeLike,
        *inputs: Input,
        entity: str | None = None,
        entity_from_file: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        batch: int = BATCH_ROWS,
    ) -> IngestionSummary:
        """Take events to actions. An input is a file, a binary stream, "-" for standard input, or some mappings.

        `entity` is registered, and is the entity of the rows that name none. With `entity_from_file`, that is each
        file's name without its extension. A row that is already in the store is skipped, so running again resumes.
        Each `batch` of rows is one transaction. The entities are shared among so many `workers` on this machine, or
        among those of a Dask `scheduler`, and `progress` then counts rows in place of bytes.
        """
        return algebra.run(
            self.session,
            algebra.as_purpose(purpose),
            *inputs,
            entity=entity,
            entity_from_file=entity_from_file,
            workers=choose_cluster(workers, scheduler),
            progress=progress,
            batch=batch,
        )

    def trace(self, id: str | None = None) -> Trace:
        """How a record came to be, by default the latest action. The trace stays usable once the store is closed."""
        return algebra.trace(self.session, id)

    def why(
        self,
        id: str | None = None,
        *,
        complete: bool = False,
        entity: str | None = None,
        purpose: str | None = None,
        at: datetime | str | None = None,
        known_at: datetime | str | None = None,
    ) -> Explanation:
        """Why a record came to be, or why nothing happened. `complete` shows every signal, not only the latest.

        With `entity` in place of an id: its result and its latest action under each purpose, or under `purpose`, which
        is NAME or NAME@VERSION. They are those of now, of the event time `at`, or of what had been received by
        `known_at`. A time without a zone is UTC.
        """
        as_of.check_options(id=id, entity=entity, purpose=purpose, at=at, known_at=known_at)
        if entity is None:
            return explanations.why(self.session, id, complete=complete)
        return as_of.explain_entity(self.session, entity, purpose=purpose, at=at, known_at=known_at, complete=complete)

    def actions(self, limit: int | None = None) -> list[Record]:
        """The actions that were emitted, oldest first: all of them, or the latest `limit`."""
        return algebra.actions(self.session, limit)

    def replay(
        self, progress: Progress | None = None, *, workers: int | None = None, scheduler: str | None = None
    ) -> Audit:
        """Run the commands again, and compare the results with those recorded. Nothing is written.

        Entries that another revision of the logic decided are taken as they are stored, and counted in `as_stored`.
        The subjects are shared among so many `workers` on this machine, or among those of a Dask `scheduler`.
        """
        return replay(self.session, progress, workers=choose_cluster(workers, scheduler))

    def retract(self, id: str, reason: str, *, by: str | None = None) -> Impact:
        """Withdraw raw data, evidence, a claim, a signal or a remembered event, for good. Gives what rested on it."""
        return retractions.retract(self.session, id, reason, by=by)

    def impact(self, id: str) -> Impact:
        """What rests on a record, whether or not it is withdrawn. The id of a run stands for its raw data."""
        return retractions.impact(self.session, id)

    def what_if(
        self, purpose: PurposeLike, *, against: str | None = None, progress: Progress | None = None
    ) -> ActionComparison:
        """The actions, of any purpose, that this version would have added, dropped or changed. Nothing is written.

        It replaces the version `against`: by default the latest of its name that rows or an arrow have fed.
        """
        return comparison.what_if(self.session, purpose, against=against, progress=progress)

    def bundle(
        self, id: str | None, output: File, *, chain: bool = False, by: str | None = None, key: File | None = None
    ) -> Bundle:
        """Sign what `why` explains, with its grounds, into a file. The key is made if it is new.

        With `chain` it can be checked against an anchor, but discloses whole entries and their subjects' secrets.
        """
        return bundles.bundle(self.session, id, output, chain=chain, by=by, key=key)

    @staticmethod
    def verify_bundle(file: File, *, signer: str | None = None, anchor: File | None = None) -> Bundle:
        """Check a bundle, with no store. `signer` is the public key that it must have, and `anchor` one you trust."""
        return bundles.verify_bundle(file, signer=signer, anchor=anchor)

    def discard_index(self) -> None:
        """Delete all that was derived for queries and searches: this host's files, and the graphs in the server."""
        rdf_query.discard_index(self.session)

    def queries(self) -> list[Query]:
        """The library: each query's name, question, parameters and text."""
        return rdf_query.queries(self.session)

    def query(
        self,
        query: File | Query,
        params: Mapping[str, Scalar] | None = None,
        timeout: float | None = 60,
        progress: Progress | None = None,
        *,
        max_rows: int | None = None,
    ) -> "Rows | bool | rdflib.Graph":
        """Run SPARQL text, a query from the library, or a file, on everything committed so far.

        SELECT gives a list of dicts of Python values, ASK a bool, and CONSTRUCT or DESCRIBE an rdflib graph.
        `timeout` is in seconds. It does not count the time that the index takes to catch up, which `progress` follows.
        It stops after `max_rows` rows or triples, and `cut`, on the rows or the graph, says if there were more.
        """
        return rdf_query.query(self.session, query, params, timeout, progress, max_rows=max_rows)

    def construct(
        self,
        query: File | Query,
        params: Mapping[str, Scalar] | None = None,
        timeout: float | None = 60,
        progress: Progress | None = None,
        *,
        format: str = "turtle",
    ) -> str:
        """The graph of a CONSTRUCT or DESCRIBE as RDF text, with every digit, which rdflib's Turtle does not keep."""
        return rdf_query.construct(self.session, query, params, timeout, progress, format=format)

    def results(
        self,
        query: File | Query,
        params: Mapping[str, Scalar] | None = None,
        timeout: float | None = 60,
        progress: Progress | None = None,
        *,
        format: str | Sequence[str] = ("sparql-json", "turtle"),
        max_rows: int | None = None,
        max_bytes: int = MAX_RESULT,
        wait: float | None = None,
    ) -> Document:
        """The result as a W3C document, in the first format that fits: sparql-json, -xml, -csv, -tsv, or one of RDF.

        It is cut after `max_rows`, and refused past `max_bytes`. `wait` bounds the seconds spent behind other queries.
        """
        return rdf_query.results(
            self.session,
            query,
            params,
            timeout,
            progress,
            format=format,
            max_rows=max_rows,
            max_bytes=max_bytes,
            wait=wait,
        )

    def validate(
        self,
        *files: Source,
        shapes: "Source | Sequence[Source] | None" = None,
        prov: bool = False,
        fail_on: Threshold = "violation",
        each: bool = False,
        engine: Engine = "auto",
        timeout: float = TIMEOUT,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Validate RDF files as one graph or, given none, the store, against our shapes or those in some files.

        In place of a file, give an rdflib graph or a binary stream of Turtle. With `each`, every file is a graph of
        its own, and must hold a target. The report conforms unless a finding is as severe as `fail_on`.
        With `prov`, the PROV constraints are checked in place of our shapes, or beside the given ones.
        `timeout` bounds the seconds for given shapes that hold a query, or a pattern that pyshacl must match.
        `workers`, or a Dask `scheduler`, share the work of checking the store against our shapes.
        """
        return rdf_validate.validate(
            self.session,
            *files,
            shapes=shapes,
            prov=prov,
            fail_on=fail_on,
            each=each,
            engine=engine,
            timeout=timeout,
            workers=choose_cluster(workers, scheduler),
            progress=progress,
        )

    @overload
    def export(
        self,
        output: None = None,
        *,
        part: Part = "data",
        module: str | None = None,
        format: str | None = None,
        progress: Progress | None = None,
        **select: Unpack[Select],
    ) -> str: ...

    @overload
    def export(
        self,
        output: File | IO[bytes],
        *,
        part: Part = "data",
        module: str | None = None,
        format: str | None = None,
        progress: Progress | None = None,
        **select: Unpack[Select],
    ) -> Exported: ...

    def export(
        self,
        output: File | IO[bytes] | None = None,
        *,
        part: Part = "data",
        module: str | None = None,
        format: str | None = None,
        progress: Progress | None = None,
        **select: Unpack[Select],
    ) -> str | Exported:
        """Write RDF to a file or a binary stream or, given neither, return it as text.

        `part` is the data, the data as plain PROV-O, the ontology or the shapes; the last two need no store, and take
        a `module`. `format` defaults to the one that the file's extension names, or else Turtle. Data is selected by
        `subject`, `since`, `until`, `cone` and `limit`; `cited` adds what it cites, and is the default but for PROV-O.
        """
        return rdf_export.export(
            self.session, output, part=part, module=module, format=format, progress=progress, **select
        )

    def reason(
        self,
        *files: File,
        with_store: bool = False,
        output: File | None = None,
        max_triples: int | None = None,
        progress: Progress | None = None,
        **select: Unpack[Select],
    ) -> Reasoned:
        """Look for contradictions in the store or, given files of data or axioms, in those.

        `with_store`, or a selection as for `export`, checks the files and the store together. The inferred triples
        are written to `output`. `max_triples` bounds the input wherever owlrl has to take all of it at once.
        """
        return rdf_reason.reason(
            self.session,
            *files,
            with_store=with_store,
            output=output,
            max_triples=max_triples,
            progress=progress,
            **select,
        )

    def verify(
        self, progress: Progress | None = None, *, anchor: File | None = None, signer: str | None = None
    ) -> Audit:
        """Check the hash chains, each entry's digests, the subjects' versions and the derived tables.

        With an `anchor`, check also that nothing which it covers is gone. `signer` is the public key that it must have.
        """
        return integrity.verify(self.session, progress, anchor=anchor, signer=signer)

    def anchor(self, output: File | None = None, *, by: str | None = None, key: File | None = None) -> Anchor:
        """Sign the head of every stream, and write that to `output` if it is given. The key is made if it is new."""
        return integrity.anchor(self.session, output, by=by, key=key)

    def copy(self, target: File, progress: Progress | None = None, *, replace: bool = False) -> Audit:
        """Copy the store as it is now to a new folder or database. Others may write meanwhile.

        Each entry is verified on its way, and the copy once it is complete. With `replace`, the folder may hold a
        damaged store, whose journal is kept in a new folder beside it. A sound store is never replaced.

        The copy holds no private keys. It finds this user's where the store does, and `unproved` names that folder.
        """
        return copying.copy(self.session, target, progress, replace=replace)

    def erase(
        self, name: str, reason: str, *, confirm: bool = False, by: str | None = None, key: File | None = None
    ) -> Erasure:
        """Remove an entity, an actor, a branch, a conversation or a recorded run. Unless you `confirm`, only look.

        An entity takes with it the gate's calls that name it as their `entity`.
        `by` must be enrolled in the role `eraser`. The reason is kept for good, so it may not hold the name.
        """
        return erasure.erase(self.session, name, reason, confirm=confirm, by=by, key=key)

    def finish_erasing(self) -> bool:
        """Clear the indexes and rewrite the journal's files, if an erasure stopped before that. True if one had."""
        return erasure.finish_erasing(self.session)

    def demo(self, name: str = DEFAULT_EXAMPLE) -> list[IngestionSummary] | list[Scene]:
        """Run a bundled example into this store. A scripted one gives scenes, and any other a summary of each run."""
        return examples.demo(self.session, name)

    @staticmethod
    def init(name: str, folder: str | os.PathLike[str] | None = None) -> Path:
        """Copy a bundled example out to edit, by default into a new folder of its name."""
        return examples.init(name, folder)

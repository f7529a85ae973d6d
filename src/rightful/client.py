"""`Ledger`: it opens a session, and hands it to the services. A module is imported when it is first used."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, Unpack, overload

from rightful.core.defaults import BATCH_ROWS, DEFAULT_EXAMPLE, MAX_RESULT, MAX_UNREADABLE, TIMEOUT
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.journal.location import Location
from rightful.ledger.session import Clock, Session

if TYPE_CHECKING:
    import rdflib

    from rightful.algebra.arrows.service import Arrows
    from rightful.algebra.ingestion.inputs import Input
    from rightful.algebra.ingestion.summary import IngestionSummary
    from rightful.algebra.purposes.model import Purpose
    from rightful.algebra.records import Action
    from rightful.algebra.service import PurposeLike
    from rightful.algebra.traces.views import Trace
    from rightful.algebra.what_if.baselines import Baselines
    from rightful.algebra.what_if.comparison import ActionComparison
    from rightful.contracts.results import CatalogueChanges
    from rightful.contracts.service import Contracts
    from rightful.core.records import Scalar
    from rightful.demos.scenes import Scene
    from rightful.gate.history import Calls
    from rightful.gate.retention.service import Retention
    from rightful.gate.service import Gate
    from rightful.gate.timelines.service import Conversations
    from rightful.graph.reasoning.inconsistencies import Reasoned
    from rightful.graph.shacl.preparation import Inference
    from rightful.graph.shacl.report import ValidationReport
    from rightful.graph.sparql.library import Query
    from rightful.graph.sparql.results import Document
    from rightful.harness_client import Harness
    from rightful.ledger.erasure.service import Erasure
    from rightful.ledger.integrity.anchors import Anchor
    from rightful.ledger.integrity.audit import Audit
    from rightful.ledger.loads.service import LoadSummary
    from rightful.ledger.rdf.describe.results import StoreDescription
    from rightful.ledger.rdf.export import Exported, Part, Select
    from rightful.ledger.rdf.query import Rows
    from rightful.ledger.rdf.validate import Engine, Source, Threshold
    from rightful.memory.service import Memory
    from rightful.provenance.approvals.service import Approvals
    from rightful.provenance.bundles.file import Bundle
    from rightful.provenance.explanation import Explanation
    from rightful.provenance.retractions import Impact
    from rightful.provenance.tokens.service import Tokens
    from rightful.runtime.notifications.service import Notifications
    from rightful.runtime.service import Runtime
    from rightful.runtime.status import Status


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
        from rightful.ledger.index.service import BEHIND

        return BEHIND.get()

    def close(self) -> None:
        """End the query worker, and close this thread's connection. The next call opens the store again."""
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def approvals(self) -> Approvals:
        """The work that waits for a person, and their answers."""
        from rightful.provenance.approvals.service import Approvals

        return Approvals(self.session)

    @property
    def notifications(self) -> Notifications:
        """Telling a webhook or a callback that a request waits."""
        from rightful.runtime.notifications.service import Notifications

        return Notifications(self.session)

    @property
    def arrows(self) -> Arrows:
        """The ways by which meaning may pass from one purpose to another."""
        from rightful.algebra.arrows.service import Arrows

        return Arrows(self.session)

    @property
    def baseline(self) -> Baselines:
        """Frozen histories, to compare a changed purpose with."""
        from rightful.algebra.what_if.baselines import Baselines

        return Baselines(self.session)

    @property
    def calls(self) -> Calls:
        """What the gate has judged, for the person who looks after it."""
        from rightful.gate.history import Calls

        return Calls(self.session)

    @property
    def conversations(self) -> Conversations:
        """The list of conversations, and what happened in each."""
        from rightful.gate.timelines.service import Conversations

        return Conversations(self.session)

    @property
    def contracts(self) -> Contracts:
        """The catalogue, and the contracts, bindings and grants that rest on it."""
        from rightful.contracts.service import Contracts
        from rightful.gate.fulfilment.names import check_rules

        return Contracts(self.session, check_rules)

    def import_catalogue(
        self,
        skills: File | None = None,
        *,
        tools: File | Iterable[File] = (),
        server: Sequence[str] = (),
        servers: File | None = None,
        namespace: str = "imported",
        by: str | None = None,
    ) -> CatalogueChanges:
        """Bring skills and tools into quarantine, with the blueprint and the policy that the tools need.

        Args:
            skills: A folder of SKILL.md files.
            tools: Files that list tools. Nothing that they name is run or contacted.
            server: The words that start an MCP server, or its URL alone. It is asked for its tools.
            servers: A client's configuration. Each server under its `mcpServers` is asked for its tools.
            namespace: The namespace whose tasks they will serve once they are reviewed, and the tools' environment.
            by: The submitter's name, by default your user name. They need no role, and cannot certify it later.

        Returns:
            The versions that were added, the skills and tools that were skipped, and the tools that are now missing.

        Raises:
            BadInput: Nothing is given, the namespace is malformed, or a folder or a list cannot be read.
            StorageFailure: A server cannot list its tools.
        """
        from rightful.tool_import import import_catalogue

        return import_catalogue(
            self.session, skills=skills, tools=tools, server=server, servers=servers, namespace=namespace, by=by
        )

    @property
    def harness(self) -> Harness:
        """What an agent's tools can do, and what it did with them."""
        from rightful.harness_client import Harness

        return Harness(self.session)

    @property
    def tokens(self) -> Tokens:
        """Who may use the server, and for what."""
        from rightful.provenance.tokens.service import Tokens

        return Tokens(self.session)

    def runtime(self, gate: Gate | None = None, *, purposes: Iterable[PurposeLike] = ()) -> Runtime:
        """Make the loop that `rightful serve` runs: it fires due timers, and carries out actions through a gate.

        Args:
            gate: The gate whose handlers carry out actions. Without one, none is carried out.
            purposes: Purposes, or their files, which are written to the store. Their timers fire, as do those of any
                purpose whose actions have a handler.

        Returns:
            The runtime, which has not started.

        Raises:
            BadInput: A purpose cannot be read, or differs from the stored one of its version.
        """
        from rightful.runtime.service import Runtime

        return Runtime(self.session, gate, purposes)

    def gate(
        self,
        policy: File,
        *,
        principal: str = "agent",
        conversation: str | None = None,
        session: Mapping[str, Any] | None = None,
        create: bool = False,
    ) -> Gate:
        """Open a gate, and record its policy in the store if it is new.

        Args:
            policy: The policy's file.
            principal: Who makes the calls.
            conversation: The name of the conversation, within which evidence holds. Without it, name one for each
                user's calls by `with gate.conversation(...)`.
            session: That conversation's session facts, by name: all that the policy lists under `session`.
            create: Whether to make the store if there is none. Otherwise a missing store is a failure, since a new
                one would know of no used key and no spent limit.

        Returns:
            The gate.

        Raises:
            BadInput: The policy is wrong, a name or a session fact is not allowed, or there is no store.
            StorageFailure: The store is damaged, or cannot be written.
        """
        from rightful.gate.service import open_gate

        return open_gate(
            self.session, policy, principal=principal, conversation=conversation, facts=session, create=create
        )

    def memory(self, branch: str) -> Memory:
        """Open a branch of an actor's memory. Nothing is read or written yet.

        Args:
            branch: `ACTOR/BRANCH`, or `ACTOR` for that actor's main branch.

        Returns:
            The branch's memory.
        """
        from rightful.memory.service import Memory

        return Memory(self.session, branch)

    def declare(self, purpose: PurposeLike) -> Purpose:
        """Record a purpose, and register the entities that its file lists. `run` does this by itself.

        Args:
            purpose: The purpose, or its file.

        Returns:
            The purpose.

        Raises:
            BadInput: The file is wrong, or the store has another purpose under this name and version.
        """
        from rightful.algebra import service as algebra

        return algebra.declare(self.session, purpose)

    def register(
        self,
        name: str,
        *,
        identifiers: Iterable[str] = (),
        attributes: Mapping[str, str | bool | float] | None = None,
        relationships: Mapping[str, str] | None = None,
    ) -> IngestionSummary:
        """Register an entity, or add to what is known of it. This writes to the store.

        The rows that waited for it are evaluated in the same commit.

        Args:
            name: The entity's name.
            identifiers: Other names, each of which will resolve to it.
            attributes: Facts about it that rules can read.
            relationships: The registered entity that stands in each relationship to it.

        Returns:
            What came of the rows that waited: their number, as `waited`, and their actions and rejections.

        Raises:
            BadInput: A name or a value is not allowed, an identifier is another entity's, or a related entity is
                not registered.
        """
        from rightful.algebra import service as algebra

        return algebra.register(
            self.session, name, identifiers=identifiers, attributes=attributes, relationships=relationships
        )

    def tick(self, purpose: PurposeLike | None = None) -> IngestionSummary:
        """Write the schedules and silences that are due by the clock, and look again at decisions that waited.

        Each fires once, in order and at its own due time, however many processes call this.

        Args:
            purpose: A stored purpose: its name, NAME@VERSION, its file or itself. By default, all of them. Only the
                version in force fires, and naming another is an error.

        Returns:
            What came of the timers. Its `fired` counts them.

        Raises:
            BadInput: There is no store, or the purpose is not in it, or that version is not in force.
            Damaged: An entity's records are damaged. The other entities' timers have fired.
        """
        from rightful.algebra.timers import service as timers

        return timers.tick(self.session, purpose)

    def next_due(self) -> datetime | None:
        """Find when `tick` will next have something to fire. A new row can make that earlier or later.

        Returns:
            The earliest due time of any purpose in force, which may have passed. None if no timer is set.

        Raises:
            BadInput: There is no store.
        """
        from rightful.algebra.timers import service as timers

        return timers.next_due(self.session)

    def merge(self, duplicate: str, *, into: str, reason: str, by: str | None = None) -> str:
        """Merge two entities that were found to be one. This writes to the store.

        Args:
            duplicate: Any identifier of the entity that gives up its name.
            into: Any identifier of the entity that keeps its name, its attributes and its relationships.
            reason: How they were found to be one.
            by: Who says so. By default it is the user who is logged in.

        Returns:
            The id of the merge. Retracting that parts the two again.

        Raises:
            BadInput: Either is not registered, they are one already, or the reason is empty.
        """
        from rightful.algebra import corrections

        return corrections.merge(self.session, duplicate, into=into, reason=reason, by=by)

    def trust(
        self, source: str, trust: float, *, reason: str, since: datetime | str | None = None, by: str | None = None
    ) -> str:
        """Set how far a source is trusted, from a time on. This writes to the store.

        Args:
            source: The source, as its events name it.
            trust: From 0 to 1. Evidence that is admitted from now on has at most this trust.
            reason: Why it is trusted that far.
            since: The time of the first event that it holds for. By default it is now. With no zone it is in UTC.
            by: Who says so. By default it is the user who is logged in.

        Returns:
            The id of the setting, which can be retracted.

        Raises:
            BadInput: The source or the reason is empty, the trust is out of range, or the time cannot be read.
        """
        from rightful.algebra import corrections

        return corrections.set_trust(self.session, source, trust, reason=reason, since=since, by=by)

    def run(
        self,
        purpose: PurposeLike,
        *inputs: Input,
        tool: str | None = None,
        stored: bool = False,
        entity: str | None = None,
        entity_from_file: bool = False,
        sheet: str | None = None,
        rows_at: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        batch: int = BATCH_ROWS,
        max_unreadable: float = MAX_UNREADABLE,
        keep_repeats: bool = False,
    ) -> IngestionSummary:
        """Write rows to the store, with all that the purpose concludes from them.

        A row that is already in the store is skipped, so running again resumes.

        Args:
            purpose: The purpose, or its file.
            inputs: Each is a file, a binary stream, "-" for standard input, a table of pandas, Polars or Arrow, or
                some mappings.
            tool: Also take this tool's results, as the gate recorded them. What comes of each then rests on it.
            stored: In place of any input, take the rows that the store has, under whichever purpose.
            entity: The entity of the rows that name none. It is registered.
            entity_from_file: Use each file's name, without its extension, as `entity`.
            sheet: The sheet to read in each workbook. It is needed if several have data.
            rows_at: The dotted path of the list of rows in each JSON document. It is needed if several lists fit.
            workers: How many processes on this machine share the work. By default, this one does it all.
            scheduler: In place of `workers`: the address of a Dask scheduler, whose workers share it.
            progress: Told how many bytes have been read or, with workers, how many rows are done.
            batch: The most rows that commit together.
            max_unreadable: The share of rows, from 0 to 1, that may be unreadable while the summary is still `ok`.
            keep_repeats: Take a row that several of these inputs have once for each, as if they were one input.

        Returns:
            What became of the rows.

        Raises:
            BadInput: The purpose or an input cannot be read, or nothing says which entity the rows are about.
        """
        from rightful.algebra import service as algebra
        from rightful.integrations.dask import choose_cluster

        results = None
        if tool is not None:
            from rightful.gate.result_rows import result_rows

            results = result_rows(self.session, tool)
        return algebra.run(
            self.session,
            algebra.as_purpose(purpose),
            *inputs,
            results=results,
            stored=stored,
            entity=entity,
            entity_from_file=entity_from_file,
            sheet=sheet,
            rows_at=rows_at,
            workers=choose_cluster(workers, scheduler),
            progress=progress,
            batch=batch,
            max_unreadable=max_unreadable,
            keep_repeats=keep_repeats,
        )

    def trace(self, id: str | None = None) -> Trace:
        """Find how a record came to be.

        Args:
            id: A record or an entry. The default is the latest action.

        Returns:
            The trace, which stays usable once the store is closed.

        Raises:
            BadInput: The id names nothing in the store, or nothing that has a trace.
        """
        from rightful.algebra import service as algebra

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
        """Explain why a record came to be, why nothing happened, or how an entity stands.

        Args:
            id: A record or an entry. The default is the latest decision.
            complete: Whether to show every ground, and not only the latest few.
            entity: In place of `id`: any name of an entity. Its result and its latest action under each purpose are
                explained.
            purpose: With `entity`: only this purpose, as NAME or NAME@VERSION.
            at: With `entity`: the event time to ask about, in place of now. A time without a zone is UTC.
            known_at: In place of `at`: count only what had been received by this time.

        Returns:
            A tree of lines, which prints as `rightful why` does.

        Raises:
            BadInput: The options conflict, or the store has no such record, entity or purpose.
        """
        from rightful.provenance import why as explanations

        explanations.check_options(id=id, entity=entity, purpose=purpose, at=at, known_at=known_at)
        if entity is None:
            return explanations.why(self.session, id, complete=complete)
        from rightful.algebra import as_of

        return as_of.explain_entity(self.session, entity, purpose=purpose, at=at, known_at=known_at, complete=complete)

    def actions(self, limit: int | None = None) -> list[Action]:
        """List the actions that purposes have emitted.

        Args:
            limit: Give only the latest so many.

        Returns:
            Their records, oldest first.

        Raises:
            BadInput: There is no store, or the limit is negative.
        """
        from rightful.algebra import service as algebra

        return algebra.actions(self.session, limit)

    def replay(
        self, progress: Progress | None = None, *, workers: int | None = None, scheduler: str | None = None
    ) -> Audit:
        """Decide the stored commands again, and compare the results with those recorded.

        Args:
            progress: Told how far through the journal the replay is.
            workers: How many processes on this machine share the work. By default, this one does it all.
            scheduler: In place of `workers`: the address of a Dask scheduler, whose workers share it.

        Returns:
            What differs. Entries that another revision of the logic decided are taken as they are stored, and counted
            in `as_stored`.
        """
        from rightful.integrations.dask import choose_cluster
        from rightful.ledger.integrity.replay import replay

        return replay(self.session, progress, workers=choose_cluster(workers, scheduler))

    def load(
        self,
        *files: File,
        shapes: bool = False,
        rows: str | None = None,
        name: str | None = None,
        version: str | None = None,
        source: str | None = None,
        prefixes: Mapping[str, str] | None = None,
        by: str | None = None,
        timeout: float = TIMEOUT,
        progress: Progress | None = None,
    ) -> LoadSummary:
        """Add master data, an ontology or shapes to the store, in place of the last load of that name. This writes.

        Args:
            *files: RDF, in any syntax that `validate` reads. Together they are one load.
            shapes: Whether they hold SHACL shapes, which then bind every later commit and load.
            rows: If they hold rows, such as a price list, and not RDF: the prefix of their columns.
            name: Its name. With one file, the default is that file's, without its extension.
            version: Its version. By default, the next number.
            source: Where it came from. By default, the files' names.
            prefixes: Namespaces by prefix, for rules and queries, beside those that the files declare.
            by: Who loads it. By default, the user who runs this process.
            timeout: The seconds that validating the loads may take, if the shapes hold a query.
            progress: What to tell how far it has come.

        Returns:
            The version that is now in force. If that held the same already, nothing was written.

        Raises:
            BadInput: A file cannot be read or describes Rightful's own records, the version is taken, or the shapes
                cannot be judged at a commit. If the loads would break the shapes, its code is `breaks-shape` and its
                field `violations` has the findings. The last load then stays in force.
        """
        from rightful.ledger.loads.service import load

        store = partial(
            load, self.session, shapes=shapes, name=name, version=version, by=by, timeout=timeout, progress=progress
        )
        if rows is None:
            return store(files, source=source, prefixes=prefixes)
        from rightful.algebra.reference_rows import as_graph

        with as_graph(files, prefix=rows, prefixes=prefixes or {}) as graph:
            origin = source or ", ".join(Path(file).name for file in files)
            return store(graph.files, source=origin, prefixes=graph.prefixes)

    def loads(self) -> list[LoadSummary]:
        """List what has been loaded.

        Returns:
            Every version of every name that has not been erased, by name and then oldest first.
        """
        from rightful.ledger.loads.service import loads

        return loads(self.session)

    def retract(self, id: str, reason: str, *, by: str | None = None, copies: bool = False) -> Impact:
        """Withdraw raw data, evidence, a claim, a signal, a remembered event or a load, for good. This writes.

        Args:
            id: The record to withdraw. A row is withdrawn under every purpose: name its raw data, its event, or its
                `alg:row`.
            reason: Why, in words. It is kept for whoever asks.
            by: Who withdraws it. By default, the user who runs this process.
            copies: For the gate's evidence, whether to withdraw its identical copies too, all in one commit.

        Returns:
            What rested on the record, or on any copy that went with it; and the copies that are left.

        Raises:
            BadInput: The id names no record that can be retracted, or the reason is blank.
        """
        from rightful.algebra.row_retraction import record_id
        from rightful.provenance import retractions

        return retractions.retract(self.session, record_id(self.session, id), reason, by=by, copies=copies)

    def impact(self, id: str) -> Impact:
        """Find what rests on a record, whether or not it is withdrawn.

        Args:
            id: A record, or an entry. An entry stands for its first record that can be retracted, such as its raw data.

        Returns:
            The conclusions that have the record in their cones, and its identical copies that are not withdrawn.

        Raises:
            BadInput: The id names nothing in the store.
        """
        from rightful.algebra.row_retraction import record_id
        from rightful.provenance import retractions

        return retractions.impact(self.session, record_id(self.session, id))

    def what_if(
        self, purpose: PurposeLike, *, against: str | None = None, progress: Progress | None = None
    ) -> ActionComparison:
        """Find the actions, of any purpose, that a version would have added, dropped or changed. Nothing is written.

        Args:
            purpose: The version to try, or its file.
            against: The version to replace. By default, the latest of the same name that rows or an arrow have fed.
            progress: Told how many of the store's entries have been run.

        Returns:
            How the actions differ.

        Raises:
            BadInput: The store has no version to replace, or the new one does not fit the store's arrows or history.
        """
        from rightful.algebra.what_if import comparison

        return comparison.what_if(self.session, purpose, against=against, progress=progress)

    def bundle(
        self, id: str | None, output: File, *, chain: bool = False, by: str | None = None, key: File | None = None
    ) -> Bundle:
        """Sign what `why` explains, with its grounds, and write it to a file.

        Args:
            id: The decision, as for `why`.
            output: The file to write.
            chain: Whether it can be checked against an anchor. That discloses whole entries and their subjects'
                secrets.
            by: Who signs. By default, the user who runs this process.
            key: The file of their private key, if it is not among this user's keys. A key is made if there is none.

        Returns:
            What the file says.

        Raises:
            BadInput: The id names no decision, the file's name ends in `.gz`, or the bundle would be too large.
            StorageFailure: An entry that it needs is not as it was written.
        """
        from rightful.provenance.bundles import service as bundles

        return bundles.bundle(self.session, id, output, chain=chain, by=by, key=key)

    @staticmethod
    def verify_bundle(file: File, *, signer: str | None = None, anchor: File | None = None) -> Bundle:
        """Check a bundle. This needs no store.

        Args:
            file: The bundle.
            signer: The public key that must have signed it, in hexadecimal.
            anchor: The file of an anchor that you trust, to compare it with.

        Returns:
            What the file says. Where it contradicts the anchor, that is among its `findings`.

        Raises:
            BadInput: The file is not a bundle, was changed, contradicts itself, or was signed by another key.
        """
        from rightful.provenance.bundles import service as bundles

        return bundles.verify_bundle(file, signer=signer, anchor=anchor)

    def discard_index(self) -> None:
        """Delete all that was derived for queries and searches: this host's files, and the graphs in the server.

        Raises:
            BadInput: There is no store.
            StorageFailure: The SPARQL server cannot be reached, or refuses.
        """
        from rightful.ledger.rdf import query as rdf_query

        rdf_query.discard_index(self.session)

    def describe(
        self, term: str | None = None, *, timeout: float | None = 60, progress: Progress | None = None
    ) -> StoreDescription:
        """Say what the store holds, with counts and with queries to start from.

        Args:
            term: A class, property, field, axis, purpose, tool or load to go into. By default, the whole store.
            timeout: The seconds that any one count may take.
            progress: Told how far the index has caught up.

        Returns:
            The purposes, tools, loads and classes, or just those that the term names.

        Raises:
            BadInput: There is no store, the term names nothing in it, or a count took too long.
        """
        from rightful.ledger.rdf.describe.service import describe

        return describe(self.session, term, timeout=timeout, progress=progress)

    def queries(self) -> list[Query]:
        """List the library of queries.

        Returns:
            Each query's name, question, parameters and text.
        """
        from rightful.ledger.rdf import query as rdf_query

        return rdf_query.queries(self.session)

    def query(
        self,
        query: File | Query,
        params: Mapping[str, Scalar] | None = None,
        timeout: float | None = 60,
        progress: Progress | None = None,
        *,
        max_rows: int | None = None,
        with_files: File | Iterable[File] = (),
    ) -> Rows | bool | rdflib.Graph:
        """Run a query, and return its result as Python values.

        Args:
            query: SPARQL text, a file, or a query from the library or its name.
            params: The value of each of the query's parameters.
            timeout: The seconds that the query may run. The time that the index takes to catch up does not count.
            progress: Told how far the index has caught up.
            max_rows: Stop after so many rows or triples.
            with_files: RDF files that this query alone sees beside the store, with their prefixes.

        Returns:
            `Rows` for a SELECT, a bool for an ASK, and an rdflib graph for a CONSTRUCT or a DESCRIBE. On the rows or
            the graph, `cut` says whether there were more than `max_rows`.

        Raises:
            BadInput: The query or a parameter is wrong, or the query took too much time or memory.
            StorageFailure: The index failed, or is busy.
        """
        from rightful.ledger.rdf import query as rdf_query

        return rdf_query.query(self.session, query, params, timeout, progress, max_rows=max_rows, with_files=with_files)

    def query_hints(self, query: File | Query, result: object, *, with_files: Iterable[File] = ()) -> list[str]:
        """Point out the likely mistakes in a query of your own, such as a misspelt term that made it find nothing.

        Args:
            query: What was given to `query`.
            result: What that returned.
            with_files: The files that were joined to it.

        Returns:
            A sentence or two for each, such as "The ontology has no alg:Acton. Did you mean 'alg:Action'?"
        """
        from rightful.ledger.rdf import query as rdf_query

        return rdf_query.query_hints(self.session, query, result, with_files)

    def construct(
        self,
        query: File | Query,
        params: Mapping[str, Scalar] | None = None,
        timeout: float | None = 60,
        progress: Progress | None = None,
        *,
        format: str = "turtle",
        with_files: File | Iterable[File] = (),
    ) -> str:
        """Run a CONSTRUCT or a DESCRIBE, and return its graph as RDF text.

        Args:
            query: SPARQL text, a file, or a query from the library or its name.
            params: The value of each of the query's parameters.
            timeout: The seconds that the query may run. The time that the index takes to catch up does not count.
            progress: Told how far the index has caught up.
            format: The syntax.
            with_files: RDF files that this query alone sees beside the store, with their prefixes.

        Returns:
            The text. It has every digit of each number, which rdflib's Turtle does not keep.

        Raises:
            BadInput: The query gives no graph, it or a parameter is wrong, or it took too much time or memory.
            StorageFailure: The index failed, or is busy.
        """
        from rightful.ledger.rdf import query as rdf_query

        return rdf_query.construct(self.session, query, params, timeout, progress, format=format, with_files=with_files)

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
        with_files: File | Iterable[File] = (),
    ) -> Document:
        """Run a query, and return its result as a document in a W3C format.

        Args:
            query: SPARQL text, a file, or a query from the library or its name.
            params: The value of each of the query's parameters.
            timeout: The seconds that the query may run. The time that the index takes to catch up does not count.
            progress: Told how far the index has caught up.
            format: The acceptable formats, best first: sparql-json, sparql-xml, sparql-csv, sparql-tsv, or those of
                RDF.
            max_rows: Cut the result after so many rows or triples.
            max_bytes: Refuse a document that is larger than this.
            wait: The seconds that may be spent behind other queries.
            with_files: RDF files that this query alone sees beside the store, with their prefixes.

        Returns:
            The document, in the first of the formats that fits the result.

        Raises:
            BadInput: No format fits, the query or a parameter is wrong, or the query passed one of its limits.
            StorageFailure: The index failed, or is busy.
        """
        from rightful.ledger.rdf import query as rdf_query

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
            with_files=with_files,
        )

    def validate(
        self,
        *files: Source,
        shapes: Source | Sequence[Source] | None = None,
        ont_graph: Source | Sequence[Source] | None = None,
        inference: Inference = "none",
        imports: Mapping[str, Source | None] | None = None,
        iterate_rules: bool = False,
        ignore_terms: Sequence[str] = (),
        with_store: bool = False,
        prov: bool = False,
        fail_on: Threshold = "violation",
        each: bool = False,
        engine: Engine = "auto",
        timeout: float = TIMEOUT,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> ValidationReport:
        """Validate RDF files as one graph or, given none, the store.

        Args:
            files: The data. Each is a path, an rdflib graph or a binary stream of Turtle.
            shapes: The shapes to use in place of ours, given as the data is.
            ont_graph: An ontology, or several, to merge into the data first, given as the data is.
            inference: What to infer before validating: "none", "rdfs", "owlrl" or "both". A contradiction is a
                violation.
            imports: The file of each `owl:imports` that is not local, by its IRI. None leaves one out.
            iterate_rules: Run the shapes' `sh:rule`s until they add nothing, and not just once.
            ignore_terms: What the shapes may use, though nothing is checked by it: a term that looks misspelt, such as
                `sh:mincount`, a constraint of DASH that is not imported, or the IRI of a shape that is not described.
            with_store: Validate the files and the store as one graph.
            prov: Check the PROV constraints, in place of our shapes or beside the given ones.
            fail_on: The least severity at which the report does not conform.
            each: Validate every file as a graph of its own, which must hold a target.
            engine: "pyshacl" for the reference engine, or "auto" for the fastest that gives the same findings.
            timeout: The seconds allowed for inference, and for given shapes that hold a query, a rule, or a pattern
                that pyshacl must match.
            workers: How many processes on this machine share the work. By default, this one does it all.
            scheduler: In place of `workers`: the address of a Dask scheduler, whose workers share it.
            progress: Told how far through the store the check is.

        Returns:
            The findings, and whether the data conforms.

        Raises:
            BadInput: The options conflict, a file cannot be read, an import is not found, the shapes need what is
                not supported, or they took too much time or memory.
        """
        from rightful.integrations.dask import choose_cluster
        from rightful.ledger.rdf import validate as rdf_validate

        return rdf_validate.validate(
            self.session,
            *files,
            shapes=shapes,
            ont_graph=ont_graph,
            inference=inference,
            imports=imports,
            iterate_rules=iterate_rules,
            ignore_terms=ignore_terms,
            with_store=with_store,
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

        Args:
            output: Where to write. A file is replaced only once all of it is written.
            part: The data, the data as plain PROV-O, the ontology or the shapes.
            module: The one module whose ontology or shapes are wanted.
            format: The syntax. The default is the one that the file's extension names, or else Turtle.
            progress: Told how many entries have been written.
            select: Which data is wanted. `cited` is the default, except for PROV-O.

        Returns:
            The text if there is no `output`, and otherwise how many entries were written.

        Raises:
            BadInput: The options conflict or select nothing, or the file cannot be written.
            StorageFailure: An entry is damaged or missing.
        """
        from rightful.ledger.rdf import export as rdf_export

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
        """Look for contradictions in the store or, given files, in those.

        Args:
            files: RDF files of data or of axioms.
            with_store: Check the files and the store together.
            output: The file to which the inferred triples are written.
            max_triples: The most triples that owlrl is given, wherever it has to take all of the input at once.
            progress: Told how much of the store has been read.
            select: A part of the store, as for `export`. It is checked together with the files.

        Returns:
            The contradictions that were found.

        Raises:
            BadInput: An option is wrong, a file cannot be read or written, or there are too many triples.
        """
        from rightful.ledger.rdf import reason as rdf_reason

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

        Args:
            progress: Told how far the check has come.
            anchor: An anchor's file. With it, check also that nothing which it covers is gone.
            signer: The public key that the anchor must have.

        Returns:
            What is wrong, and what this check leaves unproved.

        Raises:
            BadInput: There is no store, or the anchor cannot be read, has been changed or has another key.
        """
        from rightful.ledger.integrity import service as integrity

        return integrity.verify(self.session, progress, anchor=anchor, signer=signer)

    def anchor(self, output: File | None = None, *, by: str | None = None, key: File | None = None) -> Anchor:
        """Sign the head of every stream.

        Args:
            output: A file to write the anchor to.
            by: The signer. By default, the user who runs this process.
            key: The file of the signer's private key, if it is not among this user's keys. A key is made if there is
                none.

        Returns:
            The anchor.

        Raises:
            BadInput: There is no store, or the key's file is not a key.
            StorageFailure: The store is damaged, or a new key cannot be written.
        """
        from rightful.ledger.integrity import service as integrity

        return integrity.anchor(self.session, output, by=by, key=key)

    def copy(self, target: File, progress: Progress | None = None, *, replace: bool = False) -> Audit:
        """Write a copy of the store, as it is now, to a new folder or database. Others may write meanwhile.

        Each entry is verified on its way, and the copy once it is complete. The copy holds no private keys: it finds
        this user's where the store does.

        Args:
            target: The folder, or the database's address.
            progress: Told how far the copy has come.
            replace: Whether the folder may hold a damaged store, whose journal is then kept in a new folder beside it.
                A sound store is never replaced.

        Returns:
            The verification of the copy. Its `unproved` says where the keys are, and where a damaged journal went.

        Raises:
            BadInput: There is no store to copy, or there is one at the target.
            StorageFailure: The store is damaged, or the target cannot be written.
        """
        from rightful.ledger import copying

        return copying.copy(self.session, target, progress, replace=replace)

    def erase(
        self, name: str, reason: str, *, confirm: bool = False, by: str | None = None, key: File | None = None
    ) -> Erasure:
        """Remove an entity, an actor, a branch or its record, a conversation or a transcript. Without `confirm`, look.

        An entity takes with it the gate's calls that name it as their `entity`.

        Args:
            name: What to erase. One record of a memory is `ACTOR/BRANCH/ID`, or its IRI.
            reason: Why. It is kept for good, so it may not hold the name.
            confirm: Whether to erase. Otherwise nothing is written.
            by: Who signs, enrolled in the role `eraser`. By default, the user who runs this process.
            key: The file of their private key, if it is not among this user's keys.

        Returns:
            What went, or would go, and what stays.

        Raises:
            BadInput: The name does not mean one thing that can be erased, or the reason holds it.
            StorageFailure: It is erased, but the files could not be scrubbed. `finish_erasing` does that.
        """
        from rightful.ledger.erasure import service as erasure

        return erasure.erase(self.session, name, reason, confirm=confirm, by=by, key=key)

    def erase_older_than(
        self,
        age: timedelta | str,
        reason: str | None = None,
        *,
        confirm: bool = False,
        with_unconfirmed: bool = False,
        by: str | None = None,
        key: File | None = None,
        progress: Progress | None = None,
    ) -> Retention:
        """Remove the conversations, transcripts and calls that have been idle for an age. Without `confirm`, look.

        Args:
            age: For how long they must have been idle, such as `90d`.
            reason: Why. It is kept for good. By default it gives the age.
            confirm: Whether to erase. Otherwise nothing is written.
            with_unconfirmed: Whether to erase unconfirmed attempts too, and outcomes that have not returned to their
                purpose. Otherwise their conversations stay.
            by: Who signs, enrolled in the role `eraser`. By default, the user who runs this process.
            key: The file of their private key, if it is not among this user's keys.
            progress: What to tell how far the erasing has come.

        Returns:
            What went, or would go, and what stays.

        Raises:
            BadInput: The age is not valid, or the signer lacks the role or their key.
            StorageFailure: It is erased, but the files could not be scrubbed. `finish_erasing` does that.
        """
        from rightful.gate.retention.service import erase_older_than

        return erase_older_than(
            self.session,
            age,
            reason,
            confirm=confirm,
            with_unconfirmed=with_unconfirmed,
            by=by,
            key=key,
            progress=progress,
        )

    def status(self) -> Status:
        """Read the store's size and the work that waits in it. This never waits for the index.

        Returns:
            The sizes and the counts.
        """
        from rightful.runtime.status import status

        return status(self.session)

    def finish_erasing(self) -> bool:
        """Clear the indexes and rewrite the journal's files, if an erasure stopped before it had done so.

        Returns:
            Whether there was an erasure to finish.

        Raises:
            StorageFailure: The files could not be rewritten, as when another process is still reading them.
        """
        from rightful.ledger.erasure import service as erasure

        return erasure.finish_erasing(self.session)

    def demo(self, name: str = DEFAULT_EXAMPLE) -> list[IngestionSummary] | list[Scene]:
        """Run a bundled example into this store.

        Args:
            name: The example, by default `print-farm`. `rightful demo --help` lists them all.

        Returns:
            The scenes of a scripted example, or else a summary of each file of events.

        Raises:
            BadInput: There is no such example.
        """
        from rightful.demos import examples

        return examples.demo(self.session, name)

    @staticmethod
    def init(name: str, folder: File | None = None) -> Path:
        """Copy a bundled example's files out to edit. No file is replaced.

        Args:
            name: The example.
            folder: Where to put them. The default is a new folder of the example's name.

        Returns:
            That folder.

        Raises:
            BadInput: There is no such example, a file is in the way, or the folder cannot be written.
        """
        from rightful.demos import examples

        return examples.init(name, folder)

"""Bringing the changing part of an index up to date: the present state, and then the loads.

The present state is followed in steps of some entries. Each step works its sections out from the journal as it is
then, and not as it was at those entries, so a section costs the same however often it has changed. The last step sees
no entry that it does not also follow, so the index then holds the present of one moment.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice

from rightful.core.progress import Progress
from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger.clock import TOLERANCE
from rightful.ledger.index.holdings import Editor, Holdings
from rightful.ledger.index.loaded import follow_loads, holds_just
from rightful.ledger.index.notes import Note, Notes, chunks, microseconds, node_of, time_at
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.present import CLOCK, TIME_OF_DAY, Changes, PresentState, Section, Standing, present_time
from rightful.ledger.view import View
from rightful.ledger.withdrawals import resting_on

ENTRIES_IN_A_STEP = 2000
_SECTIONS_AT_A_TIME = 1000


def is_in_time(holdings: Holdings, now: datetime) -> bool:
    """Say whether the clock has changed nothing since the present state was worked out."""
    is_due = holdings.due is not None and holdings.due <= max(microseconds(now), holdings.time)
    return not is_due and not _has_gone_back(holdings, now)


def _has_gone_back(holdings: Holdings, now: datetime) -> bool:
    """Say whether the index was kept up by a clock that was far ahead, so that it has ended too much."""
    return holdings.time > microseconds(now + TOLERANCE)


def is_up_to_date(holdings: Holdings, journal: Journal, *, cut: Cut, now: datetime | None) -> bool:
    """Say whether `keep_up` has nothing to do for the entries of a cut."""
    with journal.reading():
        if now and not _has_present(holdings, cut=cut, now=present_time(journal, now)):
            return False
        return holds_just(holdings, Knowledge(View(journal)).in_force)


def _has_present(holdings: Holdings, *, cut: Cut, now: datetime) -> bool:
    return _has_followed(holdings, cut) and is_in_time(holdings, now)


def _has_followed(holdings: Holdings, cut: Cut) -> bool:
    return all(holdings.followed.position(stream) >= head.position for stream, head in cut.items())


def keep_up(
    editor: Editor,
    journal: Journal,
    *,
    now: datetime | None,
    load_entries: Callable[[Cut], None],
    progress: Progress,
    pause: Callable[[], None] = lambda: None,
) -> None:
    """Write to an index the present state and the loads in force.

    Args:
        editor: The index.
        journal: Its journal.
        now: The clock's reading. With None, the present state is left as it is.
        load_entries: Writes to the index the entries of a cut that it lacks.
        progress: Told how far long work has come.
        pause: Called between two steps of the present state, and may raise.
    """
    # A long catch-up does not hold one snapshot throughout, since that would keep an erasure waiting.
    load_entries(journal.cut())
    if now:
        if _has_gone_back(editor.holdings, present_time(journal, now)):
            editor.save(editor.holdings._replace(followed=Cut(), time=0))
        start = editor.holdings.followed.size
        lacking = journal.cut().size - start
        while (done := editor.holdings.followed.size - start) + ENTRIES_IN_A_STEP < lacking:
            progress(done, lacking)
            with journal.reading():
                load_entries(journal.cut())
                _Step(editor, journal, now).take()
            pause()
        if done:
            progress(lacking, lacking)

    with journal.reading():
        cut = journal.cut()
        load_entries(cut)
        if now and not _has_present(editor.holdings, cut=cut, now=present_time(journal, now)):
            _Step(editor, journal, now).take()
            while not _has_followed(editor.holdings, cut):
                _Step(editor, journal, now).take()
        view = View(journal)
        in_force = Knowledge(view).in_force
    follow_loads(editor, view, in_force, cut=cut, progress=progress)


class _Step:
    """Follows the next entries, and the clock."""

    def __init__(self, editor: Editor, journal: Journal, now: datetime) -> None:
        self._editor = editor
        self._journal = journal
        self._notes = Notes(editor)
        self._now = max(present_time(journal, now), time_at(editor.holdings.time))
        self._state = PresentState(journal, self._now)

    def take(self) -> None:
        """Write what has changed, and then that the step is done."""
        cut = self._journal.cut()
        before = self._editor.holdings
        entries = list(islice(self._journal.between(before.followed, cut), ENTRIES_IN_A_STEP))
        followed = before.followed.including(entries) if entries else cut
        before = before._replace(reach=cut, time=microseconds(self._now))
        self._editor.save(before)

        changes = self._follow(entries)
        revisited = self._revisited(changes)
        while some := list(islice(revisited, ENTRIES_IN_A_STEP)):
            self._follow(some)
        self._wake(self._notes.ringing({TIME_OF_DAY: self._now}))

        due = self._notes.next_alarms([TIME_OF_DAY]).get(TIME_OF_DAY)
        self._editor.save(before._replace(followed=followed, due=microseconds(due) if due else None))

    def _follow(self, entries: Iterable[Entry]) -> Changes:
        changes = Changes()
        for entry in entries:
            self._state.notice(entry, changes)
        self._wake(self._notes.watching(changes.topics))
        self._settle(changes.sections)
        self._wind(sorted(changes.clocks))
        return changes

    def _revisited(self, changes: Changes) -> Iterator[Entry]:
        """Yield the earlier entries that hold what was withdrawn or answered, or what rested on it."""
        dependants = resting_on(self._journal, *changes.withdrawn)
        fallen = (iri for iri, body in dependants if self._state.falls_with_grounds(iri, body))
        previous = None
        for iri in chain(sorted(changes.withdrawn | changes.revisited), fallen):
            if iri.transaction != previous and (entry := self._journal.entry(iri.transaction)):
                yield entry
            previous = iri.transaction

    def _settle(self, touched: Mapping[Section, Iterable[str]]) -> None:
        """Work out some sections, each with some more members."""
        for sections in chunks(list(touched), _SECTIONS_AT_A_TIME):
            old = self._notes.read([node_of(section) for section in sections])
            self._rewrite({section: old.get(section, []) for section in sections}, touched)

    def _wake(self, pages: Iterable[Sequence[str]]) -> None:
        """Work out the sections that a watch or an alarm has found. Some may be clocks."""
        for page in pages:
            for nodes in chunks(page, _SECTIONS_AT_A_TIME):
                old = self._notes.read(nodes)
                clocks = [section for section in old if section[1] == CLOCK]
                self._rewrite({section: notes for section, notes in old.items() if section[1] != CLOCK}, {})
                self._wind(clocks)

    def _rewrite(self, old: Mapping[Section, list[Note]], touched: Mapping[Section, Iterable[str]]) -> None:
        # A new one forgets what has been read, of which there may be no end if a load has been retracted.
        state = PresentState(self._journal, self._now)
        new = []
        for section, notes in old.items():
            members = sorted({*touched.get(section, ()), *(member for note in notes for member in note.members)})
            new.append(Note.of(section, members, state.standing_of(section, members)))
        self._notes.replace(chain.from_iterable(old.values()), new)

    def _wind(self, clocks: Sequence[Section]) -> None:
        """Ring the alarms that some clocks have reached, and note the time of day at which each will reach the next."""
        for some in chunks(clocks, _SECTIONS_AT_A_TIME):
            readings = {clock: self._state.reading_of(clock) for clock in some}
            self._wake(self._notes.ringing(readings))
            new = []
            for clock, alarm in self._notes.next_alarms(some).items():
                wait = alarm - readings[clock]
                new.append(Note.of(clock, (), Standing(alarms={TIME_OF_DAY: self._now + wait})))
            old = self._notes.read([node_of(clock) for clock in some])
            self._notes.replace(chain.from_iterable(old.values()), new)

"""The one walk that builds an explanation. It knows no class of record: a module's `Outline` says what to show."""

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.ids import locate
from rightful.ledger.view import View
from rightful.provenance.describers import CORE, Ground, Outline, Question, Visit, describer_of, first_result, prefix_of
from rightful.provenance.explanation import Explanation


def explain(question: Question) -> Explanation:
    """Build the tree that says why a record came to be."""
    return _walk(_outline_for(question), Ground(question.record), depth=0, shown=set())


def explain_cited(view: View, record: Record) -> Explanation:
    """Explain a record that another module's record cites, just as if it had been asked about."""
    assert view.journal
    siblings, located = locate(view.journal, record.iri)
    return explain(Question(view=view, record=located or record, siblings=siblings))


def first_line(question: Question) -> Explanation:
    """Give the top line of an explanation, and go down to none of its grounds."""
    node = _outline_for(question).node(Visit(question.record))
    return Explanation(label=node.label, text=node.text, id=question.record.iri, facts=node.facts)


def _outline_for(question: Question) -> Outline:
    leader = question.record
    if prefix_of(leader) == CORE:
        # An approval, say, is shown with the action that it let through in the same transaction.
        leader = first_result(question.siblings) or leader
    return describer_of(leader).outline(question)


def _walk(outline: Outline, ground: Ground, *, depth: int, shown: set[Iri]) -> Explanation:
    """Explain one record and all that is below it, adding them to `shown`."""
    record = ground.record
    node = outline.node(Visit(record=record, depth=depth, repeated=record.iri in shown, note=ground.note))
    shown.add(record.iri)

    because = []
    for reason in node.below:
        if isinstance(reason, Explanation):
            because.append(reason)
        else:
            because.append(_walk(outline, reason, depth=depth + 1, shown=shown))
    return Explanation(label=node.label, text=node.text, id=record.iri, facts=node.facts, because=because)

"""`reason`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import (
    ConeOption,
    JsonOption,
    LimitOption,
    SinceOption,
    StoreOption,
    SubjectOption,
    UntilOption,
    open_ledger,
    refuse_standard_output,
)
from rightful.cli.output import FINDING, progress_bar, say, say_json
from rightful.core.display import counted, short

if TYPE_CHECKING:
    from rightful.graph.reasoning.inconsistencies import Cause, Inconsistency, Reasoned

_MOST_SHOWN = 20
_SENTENCES = {
    "rdf:type": "{} is stated to be in {}",
    "rdfs:subClassOf": "every {} is in {} (subclass)",
    "rdfs:domain": "whatever has {} is in {} (domain)",
    "rdfs:range": "every value of {} is in {} (range)",
    "rdfs:subPropertyOf": "{} implies {}",
    "owl:equivalentClass": "{} and {} are the same class",
    "owl:equivalentProperty": "{} and {} are the same property",
    "owl:inverseOf": "{} is the inverse of {}",
}
"""How a triple with each predicate reads. Its subject and its object fill the gaps."""


def reason(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Your data or axioms, in place of the store.")
    ] = None,
    with_store: Annotated[
        bool, typer.Option("--with-store", help="Check the files and the store together, as --store also does.")
    ] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write the inferred triples to this file.")
    ] = None,
    subject: SubjectOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    cone: ConeOption = None,
    limit: LimitOption = None,
    cited: Annotated[bool, typer.Option("--cited", help="Add all that a selection cites, not only its types.")] = False,
    max_triples: Annotated[
        int | None, typer.Option(metavar="N", help="The most that owlrl may take at once. Default: 20,000.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the store, or your files, against the ontology with OWL 2 RL. Exits 1 on an inconsistency.

    \b
    rightful reason
    rightful reason my-classes.ttl my-data.ttl
    rightful reason --cone 3fa9c1d27b/Action1 -o inferred.ttl
    """
    refuse_standard_output(output)
    with open_ledger(store) as ledger, progress_bar("Reasoning") as progress:
        result = ledger.reason(
            *(files or ()),
            with_store=with_store or store is not None,
            output=output,
            max_triples=max_triples,
            progress=progress,
            subject=subject,
            since=since,
            until=until,
            cone=cone,
            limit=limit,
            cited=cited,
        )
    if as_json:
        say_json(result)
    else:
        _say_result(result, output)
    if not result.consistent:
        raise typer.Exit(FINDING)


def _say_result(result: "Reasoned", output: str | None) -> None:
    for inconsistency in result.inconsistencies[:_MOST_SHOWN]:
        _say_inconsistency(inconsistency)
        say("")
    count = len(result.inconsistencies)
    if count > _MOST_SHOWN:
        say(f"and {count - _MOST_SHOWN:,} more; --json lists them all", "")
    conclusion = "Consistent" if result.consistent else f"Inconsistent, in {counted(count, 'way')}"
    say(f"{conclusion}: {result.triples:,} triples checked against the ontology.")
    if result.inferred is not None:
        say(f"Wrote {result.inferred:,} inferred triples to {output}.")


def _say_inconsistency(inconsistency: "Inconsistency") -> None:
    if inconsistency.individual is None:
        say(inconsistency.message)
        return
    first, second = inconsistency.causes
    classes = f"{short(first.type)} and {short(second.type)}"
    say(f"{short(inconsistency.individual)} is in both {classes}, which are disjoint.")
    _say_cause(first)
    _say_cause(second)


def _say_cause(cause: "Cause") -> None:
    """Say by which steps an individual comes to be in a class."""
    say(f"  It is in {short(cause.type)} because")
    if not cause.steps:
        say("    of several of your axioms together, such as a restriction or owl:sameAs; -o writes what follows")
    for step in cause.steps:
        subject = short(step.subject)
        predicate = short(step.predicate)
        value = short(step.object)
        if predicate in _SENTENCES:
            sentence = _SENTENCES[predicate].format(subject, value)
        else:
            sentence = f"{subject} {predicate} {value}"
        say(f"    {sentence}")

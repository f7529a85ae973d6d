"""The `reason` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import (
    FINDING,
    JsonOption,
    StoreOption,
    open_ledger,
    progress_bar,
    refuse_standard_output,
    say,
    say_json,
    short,
)
from rightful.cli.exporting import ConeOption, LimitOption, SinceOption, SubjectOption, UntilOption
from rightful.core.display import counted

if TYPE_CHECKING:
    from rightful.graph.reasoning.inconsistencies import Inconsistency

_SHOWN = 20
_WORDS = {
    "rdf:type": "{} is stated to be in {}",
    "rdfs:subClassOf": "every {} is in {} (subclass)",
    "rdfs:domain": "whatever has {} is in {} (domain)",
    "rdfs:range": "every value of {} is in {} (range)",
    "rdfs:subPropertyOf": "{} implies {}",
    "owl:equivalentClass": "{} and {} are the same class",
    "owl:equivalentProperty": "{} and {} are the same property",
    "owl:inverseOf": "{} is the inverse of {}",
}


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
            *files or (),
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
        for found in result.inconsistencies[:_SHOWN]:
            _show(found)
        if (count := len(result.inconsistencies)) > _SHOWN:
            say(f"and {count - _SHOWN:,} more; --json lists them all", "")
        verdict = "Consistent" if result.consistent else f"Inconsistent, in {counted(count, 'way')}"
        say(f"{verdict}: {result.triples:,} triples checked against the ontology.")
        if result.inferred is not None:
            say(f"Wrote {result.inferred:,} inferred triples to {output}.")
    if not result.consistent:
        raise typer.Exit(FINDING)


def _show(found: "Inconsistency") -> None:
    if found.individual is None:
        say(found.message, "")
        return
    one, other = (short(cause.type) for cause in found.causes)
    say(f"{short(found.individual)} is in both {one} and {other}, which are disjoint.")
    for cause in found.causes:
        say(f"  It is in {short(cause.type)} because")
        for step in cause.steps:
            subject, name, value = short(step.subject), short(step.predicate), short(step.object)
            say("    " + (_WORDS[name].format(subject, value) if name in _WORDS else f"{subject} {name} {value}"))
        if not cause.steps:
            say("    of several of your axioms together, such as a restriction or owl:sameAs; -o writes what follows")
    say("")

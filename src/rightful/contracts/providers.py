"""Providers and environments, as a binder has registered them. A provider holds references to secrets, never one."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rightful.contracts.artifacts import Attestation, pruned
from rightful.contracts.identity import identity, mint_identified
from rightful.core.errors import BadInput, suggest
from rightful.core.records import Record
from rightful.ledger import signing
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.table import Declaration, Source, spelt
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

PROVIDERS, BINDER = "providers", "binder"
SCHEMA = "rightful.enlistment/1"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@+-]{0,199}")
_SECRET = re.compile(r"env:[A-Z_][A-Z0-9_]{0,127}|(file|vault|keyring):[A-Za-z0-9_.~/-]{1,200}(#[\w-]{1,64})?")


@dataclass(frozen=True, kw_only=True)
class Environment(Declaration):
    """`forbids` is matched against what a provider `uses`. Change `revision` when the place itself changes."""

    TYPE = "con:Environment"
    description: str | None = field(default=None, metadata=spelt(term="core:description"))
    revision: str | None = None
    forbids: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Provider(Declaration):
    """A tool, named `NAME@VERSION`. Its name and its transport have no part in matching."""

    TYPE = "con:Provider"
    description: str | None = field(default=None, metadata=spelt(term="core:description"))
    producer: str
    transport: str
    interface_digest: str
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    trust: tuple[str, ...] = ()
    runs_in: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    evidence: Mapping[str, Attestation] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProviderFile(Declaration):
    TYPE = "con:ProviderFile"
    environments: Mapping[str, Environment] = field(
        default_factory=dict, metadata=spelt(term="con:declaresEnvironment")
    )
    providers: Mapping[str, Provider] = field(default_factory=dict, metadata=spelt(term="con:declaresProvider"))


KINDS: dict[str, type[Provider] | type[Environment]] = {"provider": Provider, "environment": Environment}


def load_providers(file: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """What a file declares, each as the content of one `register` command."""
    loaded = build(ProviderFile, *read_tree(file, ProviderFile))
    declared = [("environment", each) for each in loaded.environments.values()]
    both = [(kind, _checked(each)) for kind, each in (*declared, *(("provider", p) for p in loaded.providers.values()))]
    rdf.check_shapes(loaded)
    return [{"kind": kind, "name": each.name, "declared": pruned(tree_of(each))} for kind, each in both]


def _checked(declared: Declaration) -> Declaration:
    if not _NAME.fullmatch(declared.name):
        raise declared.error("", "a name has letters, digits and . _ : / @ + - only.")
    if isinstance(declared, Provider):
        if not all(declared.name.partition("@")):
            raise declared.error("", "a provider is named NAME@VERSION.")
        if not re.fullmatch("sha256:[0-9a-f]{64}", declared.interface_digest):
            raise declared.error("interface-digest", "write sha256: and the 64 digits of its interface's digest.")
        if not re.fullmatch(r"[\w -]{1,40}", declared.transport):
            raise declared.error("transport", "name the kind, such as cli or mcp. An address could hold a secret.")
        if not all(map(_SECRET.fullmatch, declared.secrets)):  # The message must not repeat the value.
            raise declared.error("secrets", "give references only: env:NAME, file:PATH, vault:PATH or keyring:NAME.")
    return declared


def register(run: Transaction) -> None:
    """The latest registration of a name stands. Whatever was bound to an earlier one must be bound again."""
    content, binder = run.command.content, signing.signer(run, BINDER)
    kind, name = content["kind"], content["name"]
    declared = _checked(replace(build(KINDS[kind], content["declared"], Source(name, {})), name=name))
    if isinstance(declared, Provider) and content["by"] in own_names(declared):
        raise BadInput("own-provider", f"{content['by']} produced {name}, so another binder must register it.")
    stated = {"schema": SCHEMA, "kind": kind, "name": name, "declared": pruned(tree_of(declared))}
    known = enlisted(run, kind, name)
    if known is None or known["con:identity"] != identity(stated):
        properties = {"core:name": name, "con:kind": kind, "con:declaration": rdf.mint(run, declared).iri}
        _keep(run, kind, name, mint_identified(run, "con:Enlistment", stated, properties | signed_by(run, binder)))


def withdraw(run: Transaction) -> None:
    content, binder = run.command.content, signing.signer(run, BINDER)
    name = content["name"]
    found = [record for kind in KINDS if (record := enlisted(run, kind, name))]
    if not found:
        known = [each for kind in KINDS for each in run.state(group=kind)]
        raise BadInput("unknown-provider", f"No provider or environment is named {name!r}.{suggest(name, known)}")
    for record in found:
        properties = {"con:ends": record.iri, "core:description": content["text"]}
        run.mint_properties("con:Delisting", properties | signed_by(run, binder))
        _keep(run, record["con:kind"], name, None)


def signed_by(run: Transaction, signer: Record) -> dict[str, Any]:
    return {"core:by": signer["core:name"], "prov:wasAttributedTo": signer.iri, "prov:generatedAtTime": run.received}


def _keep(run: Transaction, kind: str, name: str, record: Record | None) -> None:
    """Once among its kind, for binding, and once alone, so that a decision does not read the others."""
    for group in (kind, f"{kind}/{name}"):
        run.set_state(name, record.iri if record else None, group)


def enlisted(source: Transaction | View, kind: str, name: str) -> Record | None:
    iri = source.state(PROVIDERS, f"{kind}/{name}").get(name)
    return source.record(iri) if iri else None


def all_providers(source: Transaction | View) -> list[Record]:
    return [source.record(iri) for _, iri in sorted(source.state(PROVIDERS, "provider").items())]


def own_names(provider: Provider) -> set[str]:
    """Whose evidence is only the provider's own word."""
    return {provider.producer, provider.name, provider.name.partition("@")[0]}

"""Resolving tasks, and issuing, exporting and comparing contracts."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from rightful.contracts import bundles, issuance
from rightful.contracts.artifacts import Task
from rightful.contracts.identity import canonical_text, content_of, identified, identity
from rightful.contracts.loading import artifacts_in, check_task, load_catalogue, load_task
from rightful.contracts.service.catalogue import Governance
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.core.redaction import redacted
from rightful.core.strict_json import unique
from rightful.ledger import signing
from rightful.ledger.declarations.files import read_text
from rightful.ledger.reasons import checked_reason, checked_text
from rightful.ledger.session import user

Proposal: TypeAlias = str | Mapping[str, Any]
"""A reference, or a mapping with an `id` and perhaps a `digest`, the `artifact` itself, a `producer` and a `reason`."""
MAX_PROPOSALS = 1000
MAX_BUNDLE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Gap:
    id: str
    kind: str
    target: str
    versions: str


@dataclass(frozen=True)
class Resolution:
    """`receipt` is R_id and `explanation` E_id. `contract` is K_id, which only the state `Closed` has."""

    state: str
    receipt: str
    contract: str | None
    explanation: str
    text: str
    snapshot: int
    selected: list[str]
    rejected: list[tuple[str, str]]
    gaps: list[Gap]
    core: dict[str, Any]


@dataclass(frozen=True)
class Issue:
    """`issuance` is I_id. The state is `Issued`, or else `Issue-Unauthorized`."""

    state: str
    contract: str
    issuer: str
    issuance: str | None


@dataclass(frozen=True)
class Verified:
    """`issuers` are names with their public keys. Unless a key was given to trust, they are the file's own word."""

    ok: bool
    contract: str
    faults: list[str]
    issuers: list[tuple[str, str]] = field(default_factory=list)


class Resolving(Governance):
    def resolve(
        self,
        task: Task | File,
        *,
        proposals: Iterable[Proposal | Path] | Callable[[Task], Iterable[Proposal]] = (),
        snapshot: int | None = None,
    ) -> Resolution:
        """Propose, verify, select and assemble. Whatever the state, there is a receipt.

        `proposals` are candidates from outside, a catalogue file of them, or a function that gives them, such as a
        model. It is called once, and what it gave is recorded.
        """
        task = check_task(task) if isinstance(task, Task) else load_task(task)
        given = (proposals(task) if callable(proposals) else proposals) or ()
        listed = [given] if isinstance(given, str | Mapping | Path) else given
        offered = [each for one in listed for each in _proposals(one)]
        if len(offered) > MAX_PROPOSALS:
            raise BadInput("too-large", f"A resolution takes {MAX_PROPOSALS} proposals at most, not {len(offered)}.")
        (done,) = self._session.writer().submit([issuance.resolution(task, offered, snapshot, self._session.now())])
        return self._resolution(next(record for record in done.records if record.type == "con:Receipt"))

    def _resolution(self, receipt: Record) -> Resolution:
        view, core = self._session.view(), content_of(receipt)
        explanation = issuance.explanation_of(view, receipt)
        contract = issuance.contract_of(view, receipt)
        gaps = [
            Gap(g.iri, g["con:kind"], g["con:target"], g["con:versions"]) for g in view.records(receipt.all("con:gap"))
        ]
        identities = (
            receipt["con:identity"],
            contract["con:identity"] if contract else None,
            explanation["con:identity"],
        )
        verdicts = (
            [each["id"] for each in core["selected"]],
            [(each["id"], each["code"]) for each in core["rejected"]],
        )
        text = content_of(explanation)["text"]
        return Resolution(core["state"], *identities, text, receipt["con:snapshot"], *verdicts, gaps, core)

    def _receipt(self, id: str) -> Record:
        view = self._session.view()
        contract = identified(view, id, "con:Contract")
        return view.record(contract["con:receipt"]) if contract else issuance.require(view, id, "con:Receipt")

    def receipt(self, id: str) -> Resolution:
        """The resolution behind an R_id or a K_id, or the first digits of one."""
        return self._resolution(self._receipt(id))

    def reword(self, id: str, text: str) -> Resolution:
        """Pin another explanation, such as a translation. It gets its own E_id, and must agree with the core."""
        self._session.writer().submit([issuance.rewording(self._receipt(id)["con:identity"], checked_reason(text))])
        return self.receipt(id)

    def _contract(self, id: str) -> Record:
        return issuance.require(self._session.view(), id, "con:Contract")

    def issue(self, contract: str, *, by: str | None = None, key: File | None = None) -> Issue:
        """Sign a contract as an issuer. An attempt without that role is recorded too."""
        name, named, writer = user(by), self._contract(contract)["con:identity"], self._session.writer()
        private = (
            self._session.signing_key(name, issuance.ISSUER, key)
            if signing.holder(writer.view(), name, issuance.ISSUER)
            else None
        )
        public = private.public_key().public_bytes_raw().hex() if private else None
        unsigned = issuance.unsigned_issuance(named, checked_text(name), public, self._session.now())
        signature = private.sign(canonical_text(unsigned).encode()).hex() if private else None
        (record,) = writer.submit([issuance.issuance(unsigned, signature)])[0].records
        return Issue(record.get("con:state") or "Issued", named, name, record.get("con:identity"))

    def export(self, contract: str) -> dict[str, Any]:
        """The contract with its resolution, artifacts and issuances: one JSON value that `verify` checks by itself."""
        with self._session.journal().reading():
            return bundles.bundle(self._session.view(), self._contract(contract))

    @staticmethod
    def verify(file: File | Mapping[str, Any], *, trusted_key: str | None = None) -> Verified:
        """Check an exported contract, with no store. `trusted_key` is an issuer's public key, in hexadecimal."""
        bundle = _bundle(file)
        try:
            faults = list(bundles.faults(bundle, trusted_key))
            issuers = [(each["issuer"], each["authority"]["public_key"]) for each in bundle["issuances"]]
            return Verified(not faults, identity(bundle["contract"]), faults, issuers)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            return Verified(False, str(bundle.get("id")), [f"a part is missing or malformed: {error}"])

    def diff(self, old: File, new: File) -> list[dict[str, Any]]:
        """What differs between two contracts, each a K_id or an exported file."""

        def commitments(given: File) -> dict[str, Any]:
            if not Path(given).is_file():
                return bundles.commitments(content_of(self._contract(str(given))))
            try:
                return bundles.commitments(_bundle(given)["contract"])
            except (KeyError, TypeError, AttributeError):
                raise BadInput("bad-bundle", f"The contract in {given} is malformed.") from None

        return bundles.differences(commitments(old), commitments(new))


def _proposals(given: Proposal | Path) -> list[dict[str, Any]]:
    """Whatever a proposer gives becomes a candidate, to be rejected on the record if it is malformed."""
    if isinstance(given, Path):
        return [{"id": each.reference, "artifact": each.content()} for each in artifacts_in(load_catalogue(given))]
    try:
        proposal = json.loads(
            json.dumps(given if isinstance(given, Mapping) else {"id": given}), parse_int=str, parse_float=str
        )
        canonical_text(proposal)
    except (TypeError, ValueError, RecursionError):
        return [{"id": "unreadable", "artifact": redacted(ascii(given))[:1000]}]
    # An id, a digest and an artifact say what is proposed, and must stay exact. The rest is the proposer's words.
    exact = {key: proposal[key] for key in ("id", "digest", "artifact") if key in proposal}
    proposal = redacted(proposal) | exact
    return [proposal | {"digest": str(proposal["digest"])} if proposal.get("digest") is not None else proposal]


def _bundle(file: File | Mapping[str, Any]) -> Mapping[str, Any]:
    try:
        value = (
            file
            if isinstance(file, Mapping)
            else json.loads(read_text(Path(file), MAX_BUNDLE_BYTES), object_pairs_hook=unique)
        )
    except (ValueError, RecursionError) as error:
        raise BadInput("bad-bundle", f"{file} is not JSON: {error}.") from None
    if not isinstance(value, Mapping) or value.get("format") != bundles.FORMAT:
        raise BadInput("bad-bundle", f"This is not an exported contract of the format {bundles.FORMAT}.")
    return value

"""`ledger.contracts`. `Contracts` only documents its methods, and hands its session to the function that does each.

catalogue.py   Publishes, expands, evolves and shows the catalogue.
importing.py   Brings skills and tools into it. `reviewing.py` approves what waits.
proposing.py   Proposes the needs of a task in words.
committing.py  Takes a task to a contract in force, at one go.
resolution.py  Resolves tasks.
issuance.py    Issues, exports, verifies and compares contracts.
binding.py     Registers providers, and binds contracts to them.
authority.py   Makes and revokes grants. `lifetimes.py` reads how long one, or a binding, lasts.
decisions.py   Asks for decisions. `redaction.py` takes credentials out of their requests.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from rightful.connectors.models import Model
from rightful.contracts.artifacts import Risk, Task
from rightful.contracts.bundles import ExportedContract
from rightful.contracts.commands import EndStatus
from rightful.contracts.description import ContractDescription
from rightful.contracts.differences import ContractDifference
from rightful.contracts.loading import RuleCheck
from rightful.contracts.redacted_receipts import RedactedReceipt
from rightful.contracts.results import (
    ArtifactVersion,
    AuthorizationDecision,
    BindingCut,
    CatalogueChanges,
    ContractVerification,
    EmergencyOverride,
    Grant,
    IssuanceResult,
    Reproducibility,
    Resolution,
    ReviewBatch,
    ReviewOutcome,
)
from rightful.contracts.service import (
    authority,
    binding,
    catalogue,
    committing,
    decisions,
    importing,
    issuance,
    overrides,
    proposing,
    resolution,
    reviewing,
)
from rightful.contracts.service.committing import Commitment
from rightful.contracts.service.proposing import TaskProposal
from rightful.contracts.service.resolution import Proposals
from rightful.contracts.usability import ContractUsability
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.ledger.session import Session


class Contracts:
    """The catalogue, contracts, bindings and authority of one store. Get it as `ledger.contracts`."""

    def __init__(self, session: Session, check_rules: RuleCheck | None = None) -> None:
        self._session = session
        self._check_rules = check_rules

    # The catalogue

    def publish(self, *files: File, by: str | None = None, key: File | None = None) -> CatalogueChanges:
        """Publish the new lines and the evidence profiles of catalogue files: all of them, or none.

        Args:
            *files: The catalogue files.
            by: The name of the enrolled publisher. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The versions that were added. One that is already published is left as it is.

        Raises:
            BadInput: A file is malformed, the signer is no publisher or produced an artifact, or a version would change
                or succeed a published one.
        """
        return catalogue.publish(self._session, files, by=by, key=key, check_rules=self._check_rules)

    def import_skills(self, folder: File, *, namespace: str = "imported", by: str | None = None) -> CatalogueChanges:
        """Bring a folder's SKILL.md files into quarantine.

        Args:
            folder: The folder to search.
            namespace: The namespace whose tasks the skills will serve, once they are reviewed.
            by: The submitter's name, by default your user name. They need no role, and cannot certify it later.

        Returns:
            The versions that were added, and the files that were skipped.

        Raises:
            BadInput: The folder cannot be read.
        """
        return importing.import_candidates(self._session, folder=folder, namespace=namespace, by=by)

    def expand(self, file: File, gap: str, *, scope: str = "task-local", by: str | None = None) -> CatalogueChanges:
        """Bring artifacts that would close a gap into quarantine. Evidence in their file counts for nothing.

        Args:
            file: A catalogue file.
            gap: The id of the gap, from a resolution.
            scope: Where to publish them once they are approved: `task-local`, `lineage-local` or `namespace-local`.
                `globally-reusable` gives `task-local` until `evolve` promotes them.
            by: The submitter's name, by default your user name. They need no role, and cannot certify it later.

        Returns:
            The versions that were added.

        Raises:
            BadInput: The file is malformed, the gap is unknown or is a binding's, or nothing in the file closes it.
        """
        return catalogue.expand(self._session, file, gap_id=gap, scope=scope, by=by, check_rules=self._check_rules)

    def evolve(
        self,
        successor: File,
        *,
        observed: str,
        deficiency: str,
        cause: str = "knowledge",
        decision: str | None = None,
        by: str | None = None,
    ) -> ArtifactVersion:
        """Propose a successor to a published version, or the promotion of a version of bounded scope.

        Args:
            successor: A catalogue file with one artifact, or the reference of the version to promote.
            observed: What was seen to happen.
            deficiency: What is wrong with the present version.
            cause: Where the fault lies. Only `knowledge` makes a new version.
            decision: The id of a decision that showed the deficiency.
            by: The submitter's name, by default your user name. They need no role, and cannot certify it later.

        Returns:
            The proposed version, which waits for a check and a review.

        Raises:
            BadInput: The cause is another, the artifact supersedes no published version, or the decision's contract
                does not pin that version.
        """
        return catalogue.evolve(
            self._session,
            successor,
            observed=observed,
            deficiency=deficiency,
            cause=cause,
            decision_id=decision,
            by=by,
            check_rules=self._check_rules,
        )

    def attest(
        self,
        reference: str,
        kind: str,
        *,
        passed: bool = True,
        text: str = "",
        by: str | None = None,
        key: File | None = None,
    ) -> ArtifactVersion:
        """Record evidence of one kind. A failure stands until its verifier reverses it.

        Args:
            reference: The version, such as `skill:review@1.0.0`.
            kind: The kind of evidence, such as `tests`.
            passed: Whether the version passed.
            text: Where the evidence can be found, or any other words.
            by: The name of the enrolled verifier. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The version as it now stands.

        Raises:
            BadInput: The version is unknown, or the signer is no verifier or produced it.
        """
        return catalogue.attest(self._session, reference, kind=kind, passed=passed, text=text, by=by, key=key)

    def check(self, reference: str, *, by: str | None = None, key: File | None = None) -> ArtifactVersion:
        """Check a waiting version's evidence and, for a successor, its effect on blueprints, and record the result.

        Args:
            reference: The version, such as `skill:review@1.0.0`.
            by: The name of the enrolled verifier. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The version, whose last step has the findings.

        Raises:
            BadInput: The version is unknown or is not waiting, or the signer is no verifier or produced it.
        """
        return catalogue.check(self._session, reference, by=by, key=key)

    def review(
        self, reference: str, *, approve: bool = True, reason: str = "", by: str | None = None, key: File | None = None
    ) -> ArtifactVersion:
        """Approve a checked version, which publishes it, or reject a waiting one.

        To approve an imported tool also registers its provider, so that needs the role `binder` too.

        Args:
            reference: The version, such as `skill:review@1.0.0`.
            approve: Whether to approve it.
            reason: Why.
            by: The name of the enrolled publisher. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The version as it now stands.

        Raises:
            BadInput: The version is unknown or is not waiting, the signer is no publisher or produced it, or it is to
                be approved with no check that still holds.
        """
        return reviewing.review(self._session, reference, approve=approve, reason=reason, by=by, key=key)

    def waiting(
        self, prefix: str = "", *, attest: Iterable[str] = (), by: str | None = None, verifier: str | None = None
    ) -> ReviewBatch:
        """Say which waiting versions `review_batch` would approve, and why not the others. Nothing is written.

        Args:
            prefix: What their lines start with, such as `skill:`.
            attest: The kinds of evidence for which the verifier vouches besides `review`, such as `tests`.
            by: The name of the enrolled publisher who reviews. By default it is your user name.
            verifier: The name of the enrolled verifier who checks, if that is somebody else.

        Returns:
            The batch, to read and then to pass to `review_batch`.

        Raises:
            BadInput: A kind of evidence is blank.
        """
        return reviewing.waiting(self._session, prefix=prefix, attest=attest, by=by, verifier=verifier)

    def review_batch(
        self, batch: ReviewBatch, *, reason: str = "", key: File | None = None, progress: Progress | None = None
    ) -> ReviewOutcome:
        """Check and approve the versions that pass in a batch, and no others, and register imported tools' providers.

        Args:
            batch: What `waiting` returned.
            reason: Why. If the batch vouches for more than `review`, it must say where that evidence is.
            key: The reviewer's key file, if it is not among your own keys.
            progress: Called after each commit, with how many versions are done and how many there are.

        Returns:
            What was approved, and what was left out. That includes whatever has changed since the batch was made.

        Raises:
            BadInput: A signer lacks the role `verifier`, `publisher` or, for tools, `binder`, or a reason is missing.
        """
        return reviewing.review_batch(self._session, batch, reason=reason, key=key, progress=progress)

    def mark(
        self, reference: str, status: EndStatus, reason: str, *, by: str | None = None, key: File | None = None
    ) -> ArtifactVersion:
        """Deprecate, supersede or revoke a version. A revocation is final.

        Args:
            reference: The version, such as `skill:review@1.0.0`.
            status: `deprecated`, `superseded` or `revoked`.
            reason: Why.
            by: The name of the enrolled publisher. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The version as it now stands.

        Raises:
            BadInput: The version or the status is unknown, or the signer is no publisher.
        """
        return catalogue.mark(self._session, reference, status=status, reason=reason, by=by, key=key)

    def show(self, reference: str, snapshot: int | None = None) -> ArtifactVersion:
        """Describe one version in the catalogue.

        Args:
            reference: The version, such as `skill:review@1.0.0`.
            snapshot: An earlier snapshot at which to read it.

        Returns:
            The version, with its steps.

        Raises:
            BadInput: The version or the snapshot is unknown.
        """
        return catalogue.show(self._session, reference, snapshot)

    def catalogue(self, prefix: str = "", snapshot: int | None = None) -> list[ArtifactVersion]:
        """List the versions in the catalogue.

        Args:
            prefix: What their lines start with, such as `skill:`.
            snapshot: An earlier snapshot at which to read them.

        Returns:
            The versions by line, and within a line from the lowest.

        Raises:
            BadInput: The snapshot is unknown.
        """
        return catalogue.list_versions(self._session, prefix=prefix, snapshot=snapshot)

    # Contracts

    def propose(
        self,
        task: str,
        *,
        add: Iterable[str] = (),
        drop: Iterable[str] = (),
        namespace: str = "imported",
        resources: Iterable[str] = (),
        risk: Risk = "low",
        model: Model | None = None,
        embedding: File | None = None,
        dry_run: bool = False,
    ) -> TaskProposal:
        """Propose the skills and capabilities that a task in words needs, and record why. It commits to nothing.

        Args:
            task: The task, in words.
            add: Needs to take whatever the proposer says, each as `TYPE:NAME` or as the last part of a name.
            drop: Needs to leave out, likewise.
            namespace: The task's namespace, which decides what is approved for it.
            resources: What the task may act on. By default that is anything.
            risk: The task's risk.
            model: A model to ask, in place of the ranking. What it names is checked against the catalogue.
            embedding: The embedding for the ranking, as for memory's `recall`.
            dry_run: Whether to leave it unrecorded. Only a dry run of `commit` then takes it.

        Returns:
            The proposal. It has no needs if nothing matched.

        Raises:
            BadInput: The task is blank or too long, a need is unknown, or the model's reply is malformed.
        """
        return proposing.propose(
            self._session,
            task,
            add=add,
            drop=drop,
            namespace=namespace,
            resources=resources,
            risk=risk,
            model=model,
            embedding=embedding,
            dry_run=dry_run,
        )

    def proposal(self, id: str) -> TaskProposal:
        """Describe an earlier proposal.

        Args:
            id: Its identity, or four or more of its first digits.

        Returns:
            The proposal.

        Raises:
            BadInput: No proposal's identity starts with those digits, or several do.
        """
        return proposing.show(self._session, id)

    def commit(
        self,
        task: str | TaskProposal | Task | Path,
        *,
        write_policy: File | None = None,
        principal: str = "agent",
        lifetime: timedelta | str = "1d",
        environment: str | None = None,
        providers: Iterable[str] = (),
        entity: str | None = None,
        dry_run: bool = False,
        by: str | None = None,
        key: File | None = None,
    ) -> Commitment:
        """Resolve, bind and issue a task's contract, grant its actions, and write the gate's policy for it.

        Args:
            task: The task in words, a proposal, a task, or the `Path` of a task's file.
            write_policy: A new file for the gate's policy.
            principal: Who is granted the contract's actions, if the signer is a grantor.
            lifetime: How long the grant and the bindings last.
            environment: Where the tools run. By default it is the task's namespace, or the only one registered.
            providers: The providers to choose where several match.
            entity: The argument by which a call names its resource. A policy needs it if the task limits those.
            dry_run: Whether only to say what would be done. That needs no role and no key.
            by: The name of the enrolled issuer and binder. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            What was committed to.

        Raises:
            BadInput: Nothing matches the task, it has no contract, a capability cannot be bound, no policy governs an
                action, the file holds another policy, or the signer lacks a role. Nothing is then issued or granted.
        """
        return committing.commit(
            self._session,
            task,
            principal=principal,
            lifetime=lifetime,
            environment=environment,
            providers=providers,
            write_policy=write_policy,
            entity=entity,
            dry_run=dry_run,
            by=by,
            key=key,
        )

    def resolve(self, task: Task | File, *, proposals: Proposals = (), snapshot: int | None = None) -> Resolution:
        """Select the artifacts for a task. Whatever comes of that, a receipt is recorded.

        Args:
            task: The task, or its file.
            proposals: Candidates from outside: references, mappings with an `id`, or the paths of catalogue files. It
                may also be a function of the task that gives some, such as a model. That is called once, and what it
                gave is recorded.
            snapshot: An earlier snapshot of the catalogue on which to resolve it.

        Returns:
            The resolution. It has a contract only if its state is `Closed`.

        Raises:
            BadInput: The task or a file is malformed, the snapshot is unknown, or there are too many proposals.
        """
        return resolution.resolve(self._session, task, proposals=proposals, snapshot=snapshot)

    def compose(self, *contracts: str) -> Resolution:
        """Compose contracts into one, which permits only what one of them permits and none of them rules out.

        Args:
            *contracts: The identity of each, or four or more of its first digits. Their order does not matter.

        Returns:
            The resolution. It has a contract, still to be issued and bound, unless its core lists a `conflict`.

        Raises:
            BadInput: A contract is unknown or pins a version that is revoked, or there are not 2 to 32 of them.
        """
        return resolution.compose(self._session, contracts)

    def receipt(self, id: str) -> Resolution:
        """Describe an earlier resolution.

        Args:
            id: The identity of the resolution or of its contract, or four or more of its first digits.

        Returns:
            The resolution, with its latest explanation.

        Raises:
            BadInput: No identity starts with those digits, or several do.
        """
        return resolution.show(self._session, id)

    def reword(self, id: str, text: str) -> Resolution:
        """Record another explanation of a resolution, such as a translation.

        Args:
            id: The identity of the resolution or of its contract, or four or more of its first digits.
            text: The explanation. It opens with the state, names each selected version, and has each rejected version
                on a line with its code.

        Returns:
            The resolution. Only the identity of its explanation has changed.

        Raises:
            BadInput: The resolution is unknown, or the text departs from it.
        """
        return resolution.reword(self._session, id, text)

    def issue(self, contract: str, *, by: str | None = None, key: File | None = None) -> IssuanceResult:
        """Sign a contract, which puts it in force. An attempt by somebody who is no issuer is recorded too.

        Args:
            contract: The contract's identity, or four or more of its first digits.
            by: The name of the enrolled issuer. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            Whether it was issued, and the identity of the issuance.

        Raises:
            BadInput: The contract is unknown, pins a version that is revoked, or lacks what its risk calls for.
        """
        return issuance.issue(self._session, contract, by=by, key=key)

    def describe(self, contract: str) -> ContractDescription:
        """Put a contract into words.

        Args:
            contract: The contract's identity, or four or more of its first digits.

        Returns:
            Its actions, roles, skills, constraints and criteria, and whether it is in force.

        Raises:
            BadInput: The contract is unknown.
        """
        return issuance.describe(self._session, contract)

    def usability(self, contract: str) -> ContractUsability:
        """Say whether anything can be done under a contract now. Nothing is written.

        Args:
            contract: The contract's identity, or four or more of its first digits.

        Returns:
            Its state, and what stops its actions, such as a withdrawn provider or a grant that has expired.

        Raises:
            BadInput: The contract is unknown.
        """
        return issuance.usability(self._session, contract)

    def export(self, contract: str) -> ExportedContract:
        """Gather a contract with its resolution, artifacts and issuances.

        Args:
            contract: The contract's identity, or four or more of its first digits.

        Returns:
            One JSON value, which `verify` can check with no store.

        Raises:
            BadInput: The contract is unknown.
        """
        return issuance.export(self._session, contract)

    def redact(
        self,
        contract: str,
        audience: str,
        *,
        task: bool = True,
        rejected: bool = True,
        names: str | Iterable[str] = (),
        by: str | None = None,
        key: File | None = None,
    ) -> RedactedReceipt:
        """Make a signed receipt of an issued contract for an audience, with some values hidden wherever they occur.

        Args:
            contract: The contract's identity, or four or more of its first digits.
            audience: Who is to read it.
            task: Whether to hide the task's text.
            rejected: Whether to hide the rejected candidates. Their reason codes are still shown.
            names: Any other texts to hide, such as a customer's name.
            by: The name of an issuer who has issued the contract. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            One JSON value, which `verify` can check with no store.

        Raises:
            BadInput: The signer has not issued the contract, a name is nowhere in the receipt, or the name of the
                audience or of the signer holds a hidden value.
        """
        return issuance.redact(
            self._session, contract, audience=audience, task=task, rejected=rejected, names=names, by=by, key=key
        )

    @staticmethod
    def verify(file: File | Mapping[str, Any], *, trusted_key: str | None = None) -> ContractVerification:
        """Check an exported contract or a redacted receipt, with no store.

        Args:
            file: What `export` or `redact` returned, or a JSON file of it.
            trusted_key: The public key, in hexadecimal, of an issuer who must have signed it.

        Returns:
            Its faults, and who it says issued it.

        Raises:
            BadInput: This is not an exported contract.
        """
        return issuance.verify(file, trusted_key)

    def diff(self, old: File, new: File) -> list[ContractDifference]:
        """Compare two contracts.

        Args:
            old: One contract's identity, or an exported file.
            new: The same for the other.

        Returns:
            What was added, removed or changed.

        Raises:
            BadInput: A contract is unknown, or a file is malformed.
        """
        return issuance.diff(self._session, old=old, new=new)

    # Providers and bindings

    def register(self, *files: File, by: str | None = None, key: File | None = None) -> list[str]:
        """Register providers and environments. Whatever was bound to one that changes must be bound again.

        Args:
            *files: The files that declare them.
            by: The name of the enrolled binder. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The names that are new or changed.

        Raises:
            BadInput: A file is malformed, or the signer is no binder or produced a provider.
        """
        return binding.register(self._session, files, by=by, key=key)

    def withdraw(self, name: str, reason: str, *, by: str | None = None, key: File | None = None) -> None:
        """Withdraw a provider or an environment. Its bindings stop being valid at once.

        Args:
            name: Its name.
            reason: Why.
            by: The name of the enrolled binder. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Raises:
            BadInput: Nothing is registered under that name, or the signer is no binder.
        """
        binding.withdraw(self._session, name, reason=reason, by=by, key=key)

    def bind(
        self,
        contract: str,
        environment: str,
        *,
        capability: str | None = None,
        provider: str | None = None,
        lifetime: timedelta | str = "30d",
        by: str | None = None,
        key: File | None = None,
    ) -> list[BindingCut]:
        """Bind each of a contract's capabilities to the provider that matches it, and record every verdict.

        Args:
            contract: The contract's identity, or four or more of its first digits.
            environment: The name of the environment in which they are to run.
            capability: The line or the reference of the only capability to bind.
            provider: The provider to choose if several match.
            lifetime: How long the bindings last.
            by: The name of the enrolled binder. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            What came of each attempt.

        Raises:
            BadInput: The contract or the capability is unknown, the named provider does not match, the lifetime is
                malformed, or the signer is no binder.
        """
        return binding.bind(
            self._session,
            contract,
            environment=environment,
            capability=capability,
            provider=provider,
            lifetime=lifetime,
            by=by,
            key=key,
        )

    # Authority

    def grant(
        self,
        principal: str,
        actions: str | Iterable[str],
        resources: str | Iterable[str],
        *,
        lifetime: timedelta | str | None = None,
        delegations: int = 0,
        parent: str | None = None,
        contract: str | None = None,
        by: str | None = None,
        key: File | None = None,
    ) -> Grant:
        """Give authority as a grantor or, as the holder of a grant, hand part of it down.

        Args:
            principal: Who is to hold it.
            actions: The actions that it covers. A final `*` stands for anything.
            resources: The resources that it covers, likewise.
            lifetime: How long it lasts. By default that is a day or, for a delegation, as long as its parent.
            delegations: How many more times it may be handed down.
            parent: The identity of the grant to hand down, or four or more of its first digits.
            contract: The K_id of the only contract under which it holds. A delegation keeps its parent's.
            by: The name of the enrolled grantor or delegator. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The new grant.

        Raises:
            BadInput: The signer lacks the role or does not hold the parent, the parent has lapsed, a delegation would
                be wider than its parent, or an argument is malformed.
        """
        return authority.grant(
            self._session,
            principal,
            actions=actions,
            resources=resources,
            lifetime=lifetime,
            delegations=delegations,
            parent=parent,
            contract=contract,
            by=by,
            key=key,
        )

    def revoke(self, grant: str, reason: str, *, by: str | None = None, key: File | None = None) -> Grant:
        """Revoke a grant, and so all that was delegated from it. This binds every later decision, in every process.

        Args:
            grant: The grant's identity, or four or more of its first digits.
            reason: Why.
            by: The name of the enrolled grantor, or delegator who handed it down. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The grant as it now stands.

        Raises:
            BadInput: The grant is unknown, or the signer may not revoke it.
        """
        return authority.revoke(self._session, grant, reason=reason, by=by, key=key)

    def grants(self, principal: str) -> list[Grant]:
        """List every grant that a principal has held.

        Args:
            principal: The holder.

        Returns:
            The grants, oldest first, each with its present status.

        Raises:
            BadInput: The name is malformed.
        """
        return authority.list_grants(self._session, principal)

    def override(
        self,
        principal: str,
        actions: str | Iterable[str],
        resources: str | Iterable[str],
        reason: str,
        *,
        lifetime: timedelta | str = "30m",
        by: str | None = None,
        key: File | None = None,
    ) -> EmergencyOverride:
        """In an emergency, let somebody else act without a grant or a permit. It lifts no prohibition.

        Args:
            principal: Who is to act.
            actions: The actions that it covers, each by its name.
            resources: The resources that it covers. A final `*` after a prefix stands for anything.
            reason: Why.
            lifetime: How long it lasts, four hours at most. `revoke` ends it sooner.
            by: The name of the enrolled overrider. By default it is your user name.
            key: Their key file, if it is not among your own keys.

        Returns:
            The new override.

        Raises:
            BadInput: The signer is no overrider or is the principal, there is no reason, or it is too wide or too long.
        """
        return overrides.override(
            self._session,
            principal,
            actions=actions,
            resources=resources,
            reason=reason,
            lifetime=lifetime,
            by=by,
            key=key,
        )

    def overrides(self) -> list[EmergencyOverride]:
        """List every emergency override, for review.

        Returns:
            The overrides, oldest first, each with the decisions that it made possible.
        """
        return overrides.list_overrides(self._session)

    # Decisions

    def authorize(
        self,
        principal: str,
        action: str,
        resource: str,
        *,
        context: Mapping[str, Any] | None = None,
        cedar: Mapping[str, Any] | None = None,
    ) -> AuthorizationDecision:
        """Decide whether the grants and the policies allow something now, with no contract, and record the answer.

        Args:
            principal: Who asks.
            action: What they ask to do.
            resource: What they ask to do it to.
            context: Facts for the policies. These may come from the agent.
            cedar: Facts that must not come from the agent: the `entities`, full uids for the `principal`, `action` and
                `resource`, and trusted `context`.

        Returns:
            The answer, which is true only if it allows.

        Raises:
            BadInput: A name is malformed, or the facts are too large or are not JSON.
        """
        request = decisions.checked_request(
            principal=principal, action=action, resource=resource, context=context, cedar=cedar
        )
        return decisions.authorize(self._session, request)

    def executable(
        self,
        contract: str,
        principal: str,
        action: str,
        resource: str,
        *,
        environment: str,
        context: Mapping[str, Any] | None = None,
        cedar: Mapping[str, Any] | None = None,
    ) -> AuthorizationDecision:
        """Decide whether a contract permits something, its bindings are valid, and it is authorized now.

        The decision is recorded. Nothing is run.

        Args:
            contract: The contract's identity, or four or more of its first digits.
            principal: Who asks.
            action: What they ask to do.
            resource: What they ask to do it to.
            environment: The name of the environment in which it would run.
            context: Facts for the policies. These may come from the agent.
            cedar: Facts that must not come from the agent: the `entities`, full uids for the `principal`, `action` and
                `resource`, and trusted `context`.

        Returns:
            The decision, which is true only if all three conditions hold.

        Raises:
            BadInput: The contract is unknown, a name is malformed, or the facts are too large or are not JSON.
        """
        request = decisions.checked_request(
            principal=principal, action=action, resource=resource, context=context, cedar=cedar
        )
        return decisions.executable(self._session, request, contract_id=contract, environment=environment)

    def replay(self, contract: str) -> Reproducibility:
        """Compute a contract and its decisions again, and compare. Nothing is written, and no provider is run.

        Args:
            contract: The contract's identity, or four or more of its first digits.

        Returns:
            What differs at each of three levels.

        Raises:
            BadInput: The contract is unknown.
        """
        return decisions.replay(self._session, contract)

"""Knowledge contracts: was this task committed to, is it bound to a real tool, and may this principal do it now?

A contract says what is obligatory, a binding how it is realised, and an authorization what is permitted now. None of
the three stands in for another. Start at `service/`, which is `ledger.contracts`.

What people write:
    artifacts.py      The types of artifact, and tasks.
    loading.py        Reads and checks their files.
    versions.py       Semantic versions and their ranges.
From a task to a contract:
    catalogue/        The published artifacts, and how a version enters.
    proposer/         Goes from a task in words to its needs.
    resolver/         Selects the artifacts for a task, and records the result.
    issuance.py       Signs a contract.
    description.py    A contract in words.
    commitment/       Plans to resolve, bind and issue at one go, and writes the gate's policy for that.
    bundles.py        A contract as one file. `differences.py` compares two.
From a contract to a tool:
    providers.py      Registers providers and environments.
    matching.py       Says whether a provider realises a capability.
    binding.py        Binds a capability, and says whether a binding still holds.
From a request to an answer:
    requests.py       A request, and the three answers.
    grants.py         Grants, delegations and revocations.
    obligations.py    The constraints and criteria whose rules the gate works out.
    cedar.py          Evaluates one policy.
    composition/      Composes contracts into one.
    redacted_receipts.py  Receipts for an audience, with values hidden.
    overrides.py      The emergency override.
    authorization.py  Combines grants and policies.
    decisions.py      Combines contract, binding and authorization, and records the answer.
    usability.py      Says whether anything can be done under a contract now.
    reproduction.py   Computes all of that again.
What they share:
    commands.py       Every kind of command. `handlers.py` pairs each with its handler.
    state.py          Every subject and slot.
    derived.py        Who took each step, and under which contract, for queries and exports.
    records.py        The generated classes of record. `explain.py` says how they read, and `validity.py` how they end.
    rule_texts.py     The text of the rules that a decision read.
    contents.py       The JSON values that identities cover. `identity.py` computes those.
    results.py        What users receive.
"""

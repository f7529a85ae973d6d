"""The keys that store format 1 writes out even when they hold their default, by the `TYPE` of their declaration.

A policy's version, an artifact's identity and a memory operation's id are digests of such trees. Denials, approvals
and contracts are found by those digests, so an unchanged file must give the same tree in every release. Any key that
is not listed here is therefore left out while it holds its default.

So this table is closed: a new key does not go into it. In return, the default of a key that is not here can never
change, since what is stored without the key means that default.
"""

_ARTIFACT = ("risk", "precedence", "evidence", "provides", "conflicts-with", "supersedes", "derived-from")
_GOVERNED = (*_ARTIFACT, "governed-by", "constrained-by", "evaluated-by", "requires")
_CLAIM = ("id", "status", "application", "grounds")

WRITTEN_OUT: dict[str, tuple[str, ...]] = {
    # Purposes and arrows
    "alg:FieldType": ("optional",),
    "alg:TimeColumn": ("tolerance",),
    "alg:EntityColumn": ("register",),
    "alg:EventType": ("match", "fields"),
    "alg:EvidenceType": ("fields", "trust", "relevance"),
    "alg:ClaimType": ("supports", "last", "min-support", "opposes", "arguments"),
    "alg:FeatureType": ("type", "one-of", "of"),
    "alg:Axis": ("clamp",),
    "alg:MeaningSpace": ("of", "importance", "calibration", "state-invariant"),
    "alg:AggregationPolicy": (
        "window",
        "min-signals",
        "min-confidence",
        "compose",
        "percentile",
        "confidence",
        "on-conflict",
        "conflict-beyond",
    ),
    "alg:ApprovalGate": ("by",),
    "alg:ActionType": ("confidence", "reversibility", "risk", "blast-radius", "arguments"),
    "alg:ActionPolicy": ("full-confidence", "restricted-confidence", "max-risk", "advisory", "requests-expire"),
    "alg:Registration": ("identifiers", "attributes", "relationships"),
    "alg:Inheritance": ("without",),
    "alg:Purpose": ("attributes", "relationships", "entities", "claims", "features", "aggregate", "actions", "policy"),
    "alg:AxisMap": ("scale", "offset"),
    "alg:Arrow": ("axes", "defaults"),
    # Catalogues, tasks and providers
    "con:Edge": ("versions",),
    "con:Role": (*_GOVERNED, "delegates-to"),
    "con:Skill": (*_GOVERNED, "preconditions", "inputs", "outputs", "effects", "failures"),
    "con:Blueprint": (*_GOVERNED, "actions", "effects", "checkpoints", "data", "instantiates"),
    "con:CapabilityDescription": (*_GOVERNED, "actions", "inputs", "outputs", "effects", "failures", "trust", "proof"),
    "con:Constraint": (*_ARTIFACT, "forbids", "applies-to"),
    "con:Policy": (*_ARTIFACT, "applies-to"),
    "con:SuccessCriterion": _ARTIFACT,
    "con:EvidenceProfile": ("kinds", "verifiers"),
    "con:Bounds": ("depth", "nodes", "providers", "steps"),
    "con:Task": ("lineage", "risk", "actions", "resources", "excludes", "bounds"),
    "con:Environment": ("forbids",),
    "con:Provider": ("inputs", "outputs", "effects", "trust", "runs-in", "uses", "secrets", "evidence"),
    # The memory's operations
    "mem:Orientation": ("id", "commitments", "voice"),
    "mem:Branch": ("id",),
    "mem:Retirement": ("id",),
    "mem:Session": ("id",),
    "mem:Observation": ("id",),
    "mem:Effect": ("id",),
    "mem:Testimony": ("id", "text"),
    "mem:Belief": _CLAIM,
    "mem:Candidate": _CLAIM,
    "mem:Relationship": ("id",),
    "mem:Episode": ("id", "grounds"),
    "mem:Criterion": ("id", "previous", "perspective", "requires", "keeps", "tolerance"),
    "mem:Witness": ("id", "checks", "losses"),
    "mem:Assessment": ("id",),
    "mem:Ruling": ("id",),
    # The gate's policy
    "commands": ("allow", "deny", "argument"),
    "paths": ("allow", "deny", "arguments"),
    "rule": ("resource", "authority", "needs", "sees", "rules", "after", "not-after", "limits", "once", "approver"),
    "policy": ("tools", "evidence", "shadow"),
    "evidence": ("keep",),
    "condition": ("otherwise",),
    "limit": ("per", "otherwise"),
}

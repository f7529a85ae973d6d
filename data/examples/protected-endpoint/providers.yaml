# Made up for this example, digests included. All three claim the same effects; only one can be bound.
environments:
  staging:api-service@2026-08:
    forbids: [interactive-credentials]

providers:
  repository-change-adapter@7.2:
    producer: tools-team
    transport: internal-api
    interface-digest: sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
    inputs: &inputs [task-diff]
    outputs: &outputs [patch, test-evidence, audit-record]
    effects: &effects [source-change, test-run]
    trust: &trust [scoped-to-resource, no-deploy]
    runs-in: ["staging:*"]
    secrets: [env:REPOSITORY_TOKEN]
    evidence: &proven {negative-tests: assurance, scope-enforcement: assurance}
  maintenance-cli@4.6:
    producer: tools-team
    transport: cli
    interface-digest: sha256:3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d
    inputs: *inputs
    outputs: *outputs
    effects: *effects
    trust: *trust
    runs-in: ["*"]
    uses: [interactive-credentials]
    evidence: *proven
  generic-mcp-editor@2.0:
    producer: editor-vendor
    transport: mcp
    interface-digest: sha256:2e7d2c03a9507ae265ecf5b5356885a53393a2029d241394997265a1a25aefc6
    inputs: *inputs
    outputs: *outputs
    effects: *effects
    trust: *trust
    runs-in: ["*"]
    evidence: {negative-tests: editor-vendor, scope-enforcement: editor-vendor}

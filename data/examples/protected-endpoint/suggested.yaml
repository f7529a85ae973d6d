# What a model suggested: drop the negative tests. Its only evidence is its own word.
producer: a-model
skills:
  modify-protected-endpoint@3.1.0-rc:
    strategy: Make the change. The negative tests are redundant.
    requires: {capability:source-code-modification-and-test: ^1.3}
    evidence: {review: a-model, tests: a-model, negative-scenarios: a-model}

# The manual's site. `make docs` copies docs/ to build/docs with tools/stage_site.py, and Zensical builds that.
# Every page of docs/ must be in `nav`, which tests/test_site.py checks.
site_name: Rightful
docs_dir: build/docs
site_dir: build/site
use_directory_urls: false
extra_css: [site.css]

theme:
  font: false  # The theme's own would be fetched from Google.
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - search.highlight

validation:
  invalid_links: true
  invalid_link_anchors: true

# Only what GitHub's Markdown has too, so that a page reads the same in both places.
markdown_extensions:
  - tables
  - pymdownx.escapeall
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors.

nav:
  - Start: README.md
  - Install: repository/README.md
  - Tutorial: tutorial.md
  - Guides:
      - guides/guard-an-agent.md
      - guides/write-a-policy.md
      - guides/guard-a-coding-agent.md
      - guides/events-to-actions.md
      - guides/memory.md
      - guides/contracts.md
      - guides/query.md
      - guides/validate.md
      - guides/ontology.md
      - guides/operate.md
      - guides/upgrade.md
  - Concepts:
      - concepts.md
      - glossary.md
      - comparison.md
  - The gate:
      - gate/README.md
      - gate/rules.md
      - gate/evidence.md
      - gate/arguments.md
      - gate/limits.md
      - gate/effects.md
      - gate/ask.md
      - gate/budgets.md
      - gate/agents.md
      - gate/edits.md
      - gate/testing.md
      - gate/lint.md
      - gate/suggest.md
      - gate/frameworks.md
      - gate/mcp.md
      - gate/hook.md
      - gate/commands.md
      - gate/paths.md
      - gate/airline.md
      - gate/retail.md
  - The algebra:
      - algebra/README.md
      - algebra/purposes.md
      - algebra/input.md
      - algebra/files.md
      - algebra/live.md
      - algebra/timers.md
      - algebra/entities-and-sources.md
      - algebra/tool-results.md
      - algebra/own-graph.md
      - algebra/versions.md
      - algebra/what-if.md
      - algebra/transport.md
      - algebra/vectors.md
      - algebra/traces.md
      - algebra/damage.md
      - algebra/axioms.md
      - algebra/fines.md
  - Memory:
      - memory/README.md
      - memory/resume.md
      - memory/recall.md
      - memory/checks.md
      - memory/witnesses.md
      - memory/handoff.md
      - memory/forgetting.md
      - memory/mcp.md
      - memory/evaluations.md
  - Contracts:
      - contracts/README.md
      - contracts/commit.md
      - contracts/catalogue.md
      - contracts/proposer.md
      - contracts/resolver.md
      - contracts/authorization.md
      - contracts/fulfilment.md
      - contracts/governance.md
      - contracts/identities.md
      - contracts/experiments.md
  - The harness:
      - harness/README.md
      - harness/tool-lists.md
      - harness/agent-settings.md
      - harness/runs.md
      - harness/conversation.md
      - harness/sandbox.md
  - The graph:
      - graph/analysts.md
      - graph/describe.md
      - graph/query.md
      - graph/calls.md
      - graph/present.md
      - graph/loading.md
      - graph/validate.md
      - graph/engines.md
      - graph/prov.md
      - graph/export.md
      - graph/ontology.md
  - Operating:
      - operating/approvals.md
      - operating/notifications.md
      - operating/explorer.md
      - operating/conversations.md
      - operating/observability.md
      - operating/corrections.md
      - operating/server.md
      - operating/scale.md
      - operating/retention.md
      - operating/erasure.md
      - operating/trust.md
      - operating/bundles.md
      - operating/input-limits.md
      - operating/campaigns.md
  - Reference:
      - reference/README.md
      - reference/commands.md
      - reference/policy.md
      - reference/purpose.md
      - reference/errors.md
      - reference/python.md
      - reference/queries.md
      - reference/core.md
      - reference/gate.md
      - reference/algebra.md
      - reference/continuity.md
      - reference/contracts.md
      - reference/harness.md
      - reference/prov.md
  - The project:
      - performance.md
      - architecture.md
      - format.md
      - contributing.md
      - repository/CHANGELOG.md

# Made up for the frozen stores.
purposes: [oven.yaml, site.yaml]
arrows:
  up: {from: oven@1.0.0, to: site@1.0.0, reason: The ovens are on the site, axes: {heat: heat}}

# For any file with the columns timestamp and value. Name the machine with --entity.
# Nothing here depends on the unit: a reading is judged against the series' own recent spread.
purpose: machine-health
version: 1.0.0
description: Notice when a machine's readings leave their usual range.

events:
  reading:
    time: {from: timestamp, zone: UTC}
    fields: {value: number}

evidence:
  sample: {of: reading, trust: 0.8}

claims:
  rising: {of: sample, supports: "BOUND(?previous_value) && ?value > ?previous_value"}

features:
  baseline: {of: sample, value: "AVG(?value)", over: 7d}
  spread: {of: sample, value: "STDEV(?value)", over: 7d}
  samples: {of: sample, value: "COUNT(?value)", over: 7d, type: integer}

meaning:
  when: "?samples >= 48 && ABS(?value - ?baseline) > 3 * ?spread && ?spread > 0"    # otherwise: no reading
  importance: "IF(?rising = (?value > ?baseline), 1, 0.5)"                          # less, if it is on its way back
  axes:
    drift:
      means: Standard deviations above the baseline.
      value: "(?value - ?baseline) / ?spread"
      range: [-20, 20]
      clamp: true

aggregate: {window: 1h, half-life: 20m, min-signals: 3, on-conflict: hold}

actions:
  notify: {when: "ABS(?drift) > 3", confidence: 0.7, reversibility: reversible, cooldown: 6h}
  stop: {when: "ABS(?drift) > 5", confidence: 0.8, reversibility: irreversible, approval: operator}

# Made up for the frozen stores.
purpose: site
version: 1.0.0
events:
  reading: {time: at, fields: {value: number}}
evidence:
  sample: {of: reading}
meaning:
  axes:
    heat: {range: [0, 500], value: "?value"}

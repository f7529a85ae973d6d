# Fridges report every five minutes. One that is warm is a problem, and so is one that says nothing.
purpose: cold-chain
version: 1.0.0
description: Page someone when a fridge is too warm, or its sensor has gone silent.

events:
  reading: {time: at, entity: {from: fridge, register: true}, fields: {celsius: number}}
  quiet: {silence: reading, for: 10m}

evidence:
  temperature: {of: reading, admit: "?celsius > -50 && ?celsius < 60", trust: 0.95}
  gap: {of: quiet}

meaning:
  when: "?event = 'quiet' || ?celsius > 8"
  axes:
    silent: {means: The sensor has stopped reporting., value: "IF(?event = 'quiet', 1, 0)", range: [0, 1]}
    warm: {means: Degrees above the limit of 8 °C., value: "IF(?event = 'quiet', 0, ?celsius - 8)", range: [0, 52]}

# An alarm that nobody could be told of within this window has expired. A silence that lasts raises a new one.
aggregate: {window: 1h}

actions:
  report-silence: {when: "?silent > 0", reversibility: reversible, cooldown: 1h}
  report-warmth: {when: "?warm > 1", reversibility: reversible, cooldown: 1h}

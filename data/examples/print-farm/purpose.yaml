# Printers send nested reports, each with only the fields that changed. Rules see the newest value of every field.
purpose: print-farm
version: 1.0.0
description: Pause a print that is going wrong, and call someone for a fault.

attributes: {material: text, nozzle-target: number}
entities:
  printer-1: {identifiers: [SN-0041], attributes: {material: PLA, nozzle-target: 215}}
  printer-2: {identifiers: [SN-0042], attributes: {material: PETG, nozzle-target: 245}}
  printer-3: {identifiers: [SN-0043], attributes: {material: PLA, nozzle-target: 215}}

events:
  report:
    time: {from: t_ms, format: epoch-ms}
    entity: serial
    fields:
      state: {from: payload.print.gcode_state, type: text, optional: true}
      nozzle: {from: payload.print.nozzle_temper, type: number, optional: true}
      layer: {from: payload.print.layer_num, type: integer, optional: true}
      error: {from: payload.print.print_error, type: integer, optional: true}

evidence:
  job: {of: report, fields: [state], trust: 0.95}
  progress: {of: report, fields: [layer], trust: 0.95}
  fault: {of: report, fields: [error], trust: 0.95}
  temperature: {of: report, fields: [nozzle], admit: "?nozzle >= 0 && ?nozzle < 400", trust: 0.9, fresh-for: 10m}

claims:
  printing: {of: job, supports: "?state = 'RUNNING'"}
  faulted: {of: fault, supports: "?error != 0"}

features:
  # A nozzle that is still warming up, before the first layer, is not too cold.
  shortfall: "IF(?printing && COALESCE(?layer, 0) > 0, COALESCE(?nozzle_target - ?nozzle, 0), 0)"

meaning:
  of: [temperature, fault]
  when: "?faulted || ?shortfall > 15"
  axes:
    cold: {means: How far the nozzle is below its target., value: "?shortfall / 50", range: [0, 1], clamp: true}
    fault: {means: The printer reports an error., value: "IF(?faulted, 1, 0)", range: [0, 1]}

aggregate: {window: 5m, half-life: 2m}

actions:
  pause: {when: "?cold > 0.5 && ?signals >= 3", confidence: 0.8, reversibility: reversible, cooldown: 30m}
  call-operator: {when: "?fault > 0.5", reversibility: reversible, cooldown: 30m}
  cancel: {when: "?cold > 0.8 && ?signals >= 3", reversibility: irreversible, approval: operator}

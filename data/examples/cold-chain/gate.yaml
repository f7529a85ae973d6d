# Each alarm is posted to the address in the environment variable PAGER_URL. pager.py can stand in for a real pager.
tools:
  report_silence:
    mode: allow
    entity: fridge
    emitted: {purpose: cold-chain, action: report-silence}
    handler: {webhook: {url-from: PAGER_URL}, timeout: 10s}
  report_warmth:
    mode: allow
    entity: fridge
    emitted: {purpose: cold-chain, action: report-warmth}
    handler: {webhook: {url-from: PAGER_URL}, timeout: 10s}

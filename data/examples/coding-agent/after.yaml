sandboxes:
  container: {network: false, reads: workspace, writes: workspace, limits: true}
agents:
  coder:
    files: [tools.json]
    tools:
      "*": {sandbox: container}
      read_file: {effects: [read], needs: 2, mode: allow}
      edit_file: {effects: [read, write], needs: 3}
      bash: {needs: 3}
      run_tests: {effects: [read, write], runs-code: true, needs: 2, mode: allow}
    writes: [repository]
    delegates:
      reviewer: {returns: verdict.json}
  reviewer:
    tools:
      read_file: {effects: [read], needs: 2, mode: allow, sandbox: container}
    reads: [repository]

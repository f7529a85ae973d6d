agents:
  coder:
    files: [tools.json]
    tools:
      read_file: {effects: [read], needs: 2}
      edit_file: {effects: [read, write], needs: 3}
      bash: {needs: 3}
      run_tests: {effects: [read, write], runs-code: true, needs: 2}
    writes: [repository]
    delegates:
      reviewer:  # It replies in free text.
  reviewer:
    tools:
      read_file: {effects: [read], needs: 2}
    reads: [repository]

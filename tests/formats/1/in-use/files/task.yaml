# Made up for the frozen stores.
task: mend
needs: {blueprint:repair: ^1}
actions: [fix]
resources: ["part:*"]

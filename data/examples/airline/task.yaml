task: delay-compensation
namespace: airline
risk: medium
needs: {blueprint:delay-compensation: ^1}
actions: [certificate:send]
resources: ["reservation:*"]

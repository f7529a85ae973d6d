task: protected-endpoint-change:2026-08
namespace: platform
risk: high
needs: {blueprint:protected-endpoint-authorization: ^4}
actions: [protected-endpoint:update]
resources: ["api:/v1/admin/accounts/*"]
excludes: [authorization:bypass]
bounds: {depth: 4, nodes: 120, providers: 3}

# Made up for the frozen stores.
environments: {bench: {}}
providers:
  patcher@1:
    producer: vendor
    transport: cli
    interface-digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
    outputs: [patch]
    runs-in: [bench]

# Made up for the frozen stores.
producer: maker
profiles: {"*/high": [review]}
skills:
  edit@1.0.0:
    requires: {capability:editor: ^1}
blueprints:
  repair@1.0.0:
    actions: [fix]
    instantiates: {skill:edit: ^1}
    governed-by: {policy:open: ^1}
    evaluated-by: {success:works: ^1}
policies:
  open@1.0.0:
    applies-to: [fix]
    cedar: permit (principal, action, resource);
    cedar-schema: "entity Principal, Resource; action fix appliesTo {principal: Principal, resource: Resource};"
criteria:
  works@1.0.0: {subject: The part, procedure: Run it, threshold: It runs}
capabilities:
  editor@1.0.0: {outputs: [patch]}

# A policy that cannot stand with the blueprint. A task that needs both ends in Conflict.
producer: platform-team
policies:
  freeze@1.0.0:
    description: No protected endpoint changes during a freeze.
    conflicts-with: {blueprint:protected-endpoint-authorization: "*"}
    cedar-schema: |
      entity Principal, Resource;
      action "protected-endpoint:update" appliesTo {principal: Principal, resource: Resource};
    cedar: forbid (principal, action, resource);
    evidence: {review: assurance}

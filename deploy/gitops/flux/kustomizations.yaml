# Both paths are in your cluster's repository. Copy operator/ to the first, and keep Fleets and NodePools in the second.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: nodefleet
  namespace: flux-system
spec:
  interval: 1h
  sourceRef: { kind: GitRepository, name: flux-system }
  path: ./nodefleet
  prune: true
  wait: true
  timeout: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: fleets
  namespace: flux-system
spec:
  dependsOn: [{ name: nodefleet }]
  interval: 10m
  sourceRef: { kind: GitRepository, name: flux-system }
  path: ./fleets
  prune: true
  deletionPolicy: Orphan # deleting this Kustomization deletes no pool
  wait: true
  timeout: 1h # longer than your longest rollout

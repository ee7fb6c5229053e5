# Three of the cheapest Scaleway nodes with at least 2 CPUs and 4 GiB, in the Kapsule cluster that the operator runs in.
# The API key goes in a Secret in the operator's namespace (the sandbox has a dummy one):
#   kubectl -n nodefleet create secret generic scaleway --from-literal=secretKey="$SCW_SECRET_KEY"
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: scaleway
spec:
  scaleway:
    credentialsSecretRef:
      name: scaleway
    clusterId: 11111111-1111-1111-1111-111111111111
    region: fr-par
  limits:
    cpu: 256
---
apiVersion: nodefleet.dev/v1alpha1
kind: NodePool
metadata:
  name: scaleway
spec:
  fleet: scaleway
  replicas: 3
  template:
    resources:
      cpu: 2
      memory: 4Gi

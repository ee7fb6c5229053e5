# Three of the cheapest Hetzner machines with at least 2 CPUs and 4 GiB.
# The token goes in a Secret in the operator's namespace (the sandbox has a dummy one):
#   kubectl -n nodefleet create secret generic hetzner --from-literal=token="$HCLOUD_TOKEN"
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: hetzner
spec:
  hetzner:
    credentialsSecretRef:
      name: hetzner
  constraints:
    topology.kubernetes.io/region: [fsn1, nbg1, hel1]
  limits:
    cpu: 256
---
apiVersion: nodefleet.dev/v1alpha1
kind: NodePool
metadata:
  name: hetzner
spec:
  fleet: hetzner
  replicas: 3
  template:
    resources:
      cpu: 2
      memory: 4Gi

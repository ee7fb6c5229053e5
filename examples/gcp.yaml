# Three of the cheapest Compute Engine VMs with at least 2 CPUs and 4 GiB.
# A service account key goes in a Secret in the operator's namespace (the sandbox has a dummy one):
#   kubectl -n nodefleet create secret generic gcp --from-file=key.json=./key.json
# With workload identity, leave credentialsSecretRef out.
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: gcp
spec:
  gcp:
    projectId: my-project
    credentialsSecretRef:
      name: gcp
  constraints:
    topology.kubernetes.io/region: [europe-west3, europe-west4]
  limits:
    cpu: 256
---
apiVersion: nodefleet.dev/v1alpha1
kind: NodePool
metadata:
  name: gcp
spec:
  fleet: gcp
  replicas: 3
  template:
    resources:
      cpu: 2
      memory: 4Gi

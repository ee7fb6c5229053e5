# Three of the cheapest Yandex nodes with at least 2 CPUs and 4 GiB, in the managed cluster that the operator runs in.
# A service account's authorized key goes in a Secret in the operator's namespace (the sandbox has a dummy one):
#   yc iam key create --service-account-name nodefleet --output key.json
#   kubectl -n nodefleet create secret generic yandex --from-file=key.json
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: yandex
spec:
  yandex:
    credentialsSecretRef:
      name: yandex
    clusterId: cat0example
  limits:
    cpu: 256
---
apiVersion: nodefleet.dev/v1alpha1
kind: NodePool
metadata:
  name: yandex
spec:
  fleet: yandex
  replicas: 3
  template:
    resources:
      cpu: 2
      memory: 4Gi

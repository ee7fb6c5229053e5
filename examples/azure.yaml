# Three of the cheapest Azure nodes with at least 2 CPUs and 4 GiB, in the AKS cluster that the operator runs in.
# Leave out credentialsSecretRef to use workload identity. Otherwise, a service principal goes in a Secret in the
# operator's namespace (the sandbox has a dummy one):
#   kubectl -n nodefleet create secret generic azure --from-literal=tenantId="$AZURE_TENANT_ID" \
#     --from-literal=clientId="$AZURE_CLIENT_ID" --from-literal=clientSecret="$AZURE_CLIENT_SECRET"
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: azure
spec:
  azure:
    credentialsSecretRef:
      name: azure
    clusterId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sandbox/providers/Microsoft.ContainerService/managedClusters/sandbox
  limits:
    cpu: 256
---
apiVersion: nodefleet.dev/v1alpha1
kind: NodePool
metadata:
  name: azure
spec:
  fleet: azure
  replicas: 3
  template:
    resources:
      cpu: 2
      memory: 4Gi

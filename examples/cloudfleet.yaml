# Experimental: Cloudfleet buys this Fleet's machines, so it has no NodePool.
# Both Secrets go in the operator's namespace (the sandbox has dummy ones):
#   kubectl -n nodefleet create secret generic hetzner --from-literal=token="$HCLOUD_TOKEN"
#   kubectl -n nodefleet create secret generic cloudfleet \
#     --from-literal=organizationId="$CLOUDFLEET_ORGANIZATION_ID" \
#     --from-literal=tokenId="$CLOUDFLEET_ACCESS_TOKEN_ID" \
#     --from-literal=tokenSecret="$CLOUDFLEET_ACCESS_TOKEN_SECRET"
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: cloudfleet
spec:
  cloudfleet:
    clusterId: 11111111-1111-1111-1111-111111111111
    credentialsSecretRef:
      name: cloudfleet
  hetzner:
    credentialsSecretRef:
      name: hetzner
  limits:
    cpu: 64
  constraints:
    kubernetes.io/arch: [amd64, arm64]
    cfke.io/instance-family: [cx, cpx, cax]
    topology.kubernetes.io/region: [fsn1, nbg1, hel1]
  scalingProfile: conservative

# A pool that starts empty and buys the cheapest Hetzner machines for whatever is pending, and a workload for it.
# Try `kubectl scale deployment/autoscaling --replicas=40`, and then `--replicas=2`.
# The token goes in a Secret in the operator's namespace (the sandbox has a dummy one):
#   kubectl -n nodefleet create secret generic hetzner --from-literal=token="$HCLOUD_TOKEN"
apiVersion: nodefleet.dev/v1alpha1
kind: Fleet
metadata:
  name: autoscaling
spec:
  hetzner:
    credentialsSecretRef:
      name: hetzner
  constraints:
    topology.kubernetes.io/region: [fsn1, nbg1, hel1]
  limits:
    cpu: 128
  scalingProfile: aggressive # also moves pods to save money; conservative removes only empty nodes
---
apiVersion: nodefleet.dev/v1alpha1
kind: NodePool
metadata:
  name: autoscaling
spec:
  fleet: autoscaling
  autoscaling:
    min: 0
    max: 20
    scaleDown:
      after: 30s # short, to be watched; the default of 10m suits a real account, where Hetzner bills whole hours
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaling
spec:
  replicas: 6
  selector:
    matchLabels:
      app: autoscaling
  template:
    metadata:
      labels:
        app: autoscaling
    spec:
      nodeSelector:
        nodefleet.dev/pool: autoscaling
      containers:
        - name: pause
          image: registry.k8s.io/pause:3.10
          resources:
            requests:
              cpu: 900m
              memory: 1Gi

image:
  # No image is published: build and push your own, as docs/install.md shows.
  repository: nodefleet
  tag: '' # default: the chart's appVersion
  digest: '' # sha256:...; wins over the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One acts, and the others stand by with warm caches.
replicas: 2

# The operator's flags, in camel case: logLevel, installationId, sweepCap and so on. See docs/operator.md.
settings: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

crds:
  # They upgrade with the chart, and stay after an uninstall. Turn this off to apply config/crd yourself.
  install: true

serviceAccount:
  name: '' # default: the Deployment's name
  annotations: {} # for workload identity

podLabels: {}
podAnnotations: {}

# No limits: memory grows with the number of pods, and a throttled leader can lose its Lease.
resources:
  requests:
    cpu: 100m
    memory: 256Mi

priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
# A toleration of the cordon taint is refused: the operator would come back to the node that it drains.
tolerations:
  - key: CriticalAddonsOnly
    operator: Exists
  - key: node-role.kubernetes.io/control-plane
    operator: Exists
    effect: NoSchedule
# Default: prefer nodes that nodefleet does not manage, and a node and a zone for each replica.
affinity: {}

podDisruptionBudget:
  enabled: true

# Serves /metrics, /healthz and /readyz.
port: 8080

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  runbookUrl: docs/observability.md # where your team can read that page

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: '1'

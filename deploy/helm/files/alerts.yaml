# A Prometheus rule file. The chart's PrometheusRule is made from it.
# Rules aggregate away the pod, so that a change of leader does not start their clocks again.
groups:
  - name: nodefleet
    rules:
      - alert: NodefleetNoLeader
        expr: absent(nodefleet_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No nodefleet replica is acting, so nothing is launched or repaired.
          runbook_url: docs/observability.md#nodefleetnoleader

      - alert: NodefleetSeveralLeaders
        expr: sum(nodefleet_leader) > 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} nodefleet replicas are acting at once.'
          runbook_url: docs/observability.md#nodefleetseveralleaders

      - alert: NodefleetRepairHalted
        expr: max by (fleet, pool) (nodefleet_condition{type="RepairHalted"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: So many nodes of NodePool {{ $labels.pool }} are broken that repair has stopped.
          runbook_url: docs/observability.md#nodefleetrepairhalted

      - alert: NodefleetStalled
        expr: max by (fleet, pool, reason) (nodefleet_condition{type="Stalled"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ with $labels.pool }}NodePool {{ . }}{{ else }}Fleet {{ $labels.fleet }}{{ end }} is stalled: {{ $labels.reason }}.'
          runbook_url: docs/observability.md#nodefleetstalled

      - alert: NodefleetNotConverging
        expr: max by (fleet, pool) (nodefleet_condition{type="Reconciling"}) == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: '{{ with $labels.pool }}NodePool {{ . }}{{ else }}Fleet {{ $labels.fleet }}{{ end }} has been reconciling for two hours.'
          runbook_url: docs/observability.md#nodefleetnotconverging

      - alert: NodefleetPoolShort
        expr: max by (fleet, pool) (nodefleet_nodes{status="READY"}) < max by (fleet, pool) (nodefleet_desired_nodes)
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: NodePool {{ $labels.pool }} has fewer ready nodes than it wants.
          runbook_url: docs/observability.md#nodefleetpoolshort

      - alert: NodefleetNearLimit
        expr: |
          max by (fleet, pool, resource) (nodefleet_limit_usage)
            / max by (fleet, pool, resource) (nodefleet_limit > 0) > 0.9
        for: 30m
        labels: { severity: info }
        annotations:
          summary: '{{ with $labels.pool }}NodePool {{ . }}{{ else }}Fleet {{ $labels.fleet }}{{ end }} uses {{ $value | humanizePercentage }} of its {{ $labels.resource }} limit.'
          runbook_url: docs/observability.md#nodefleetnearlimit

      - alert: NodefleetStrayMachines
        expr: max by (fleet) (nodefleet_condition{type="MachinesAccounted"}) == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Fleet {{ $labels.fleet }} pays for machines that belong to no pool.
          runbook_url: docs/observability.md#nodefleetstraymachines

      - alert: NodefleetCloudErrors
        expr: |
          sum by (provider) (rate(nodefleet_cloud_calls_total{result=~"unavailable|credentials"}[10m]))
            / sum by (provider) (rate(nodefleet_cloud_calls_total[10m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the calls to {{ $labels.provider }} fail.
          runbook_url: docs/observability.md#nodefleetclouderrors

      - alert: NodefleetCloudThrottled
        expr: |
          sum by (provider) (rate(nodefleet_cloud_throttled_seconds_total[10m])) > 0.5
            or sum by (provider) (rate(nodefleet_cloud_calls_total{result="throttled"}[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Calls to {{ $labels.provider }} are held up by its rate limit.
          runbook_url: docs/observability.md#nodefleetcloudthrottled

      - alert: NodefleetReconcileErrors
        expr: sum by (queue) (rate(nodefleet_reconcile_duration_seconds_count{result="error"}[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Reconciles in the {{ $labels.queue }} queue keep failing.
          runbook_url: docs/observability.md#nodefleetreconcileerrors

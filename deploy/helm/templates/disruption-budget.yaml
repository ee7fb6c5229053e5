{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "nodefleet.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodefleet.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "nodefleet.selector" . | nindent 6 }}
{{- end }}

{{- define "nodefleet.name" -}}
{{- $name := ternary .Release.Name (printf "%s-nodefleet" .Release.Name) (contains "nodefleet" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "nodefleet.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "nodefleet.name" .) -}}
{{- end }}

{{- define "nodefleet.selector" -}}
app.kubernetes.io/name: nodefleet
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nodefleet.labels" -}}
{{ include "nodefleet.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context and more labels. The chart's own win, since selectors depend on them. */}}
{{- define "nodefleet.labelsWith" -}}
{{- merge (include "nodefleet.labels" (first .) | fromYaml) (last . | default dict) | toYaml -}}
{{- end }}

{{- define "nodefleet.image" -}}
{{- with .Values.image -}}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end }}

{{/* Preferences only, so that a cluster with one node can still run the operator that buys the next. */}}
{{- define "nodefleet.affinity" -}}
nodeAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      preference:
        matchExpressions:
          - key: nodefleet.dev/pool
            operator: DoesNotExist
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
    - weight: {{ $weight }}
      podAffinityTerm:
        topologyKey: {{ $key }}
        labelSelector:
          matchLabels: {{- include "nodefleet.selector" $ | nindent 12 }}
    {{- end }}
{{- end }}

{{- define "nodefleet.tolerations" -}}
{{- range .Values.tolerations -}}
{{- if and (has (.key | default "") (list "" "node.kubernetes.io/unschedulable")) (has (.effect | default "") (list "" "NoSchedule")) -}}
{{- fail "tolerations must not cover node.kubernetes.io/unschedulable, or the operator would come back to the node that it drains: name each taint by its key" -}}
{{- end -}}
{{- end -}}
{{- toYaml (.Values.tolerations | default list) -}}
{{- end }}

{{- /* Not in crds/, which Helm installs once and never upgrades. Their own annotations keep them at an uninstall. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}

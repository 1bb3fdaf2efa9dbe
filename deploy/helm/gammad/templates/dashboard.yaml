{{- if .Values.metrics.dashboard.enabled }}
{{- $metadata := include "gammad.metadata" . | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels .Values.metrics.dashboard.labels }}
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $metadata | nindent 2 }}
data:
  gammad.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}

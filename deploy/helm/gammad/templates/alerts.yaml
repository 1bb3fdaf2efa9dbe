{{- if .Values.metrics.alerts.enabled }}
{{- $metadata := include "gammad.metadata" . | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels .Values.metrics.alerts.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}

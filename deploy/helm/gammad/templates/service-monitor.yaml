{{- $monitor := .Values.metrics.serviceMonitor }}
{{- if $monitor.enabled }}
{{- $metadata := include "gammad.metadata" . | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels $monitor.labels }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "gammad.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ quote $monitor.interval }}
      {{- /* A device belongs to a node, and outlasts the pod. */}}
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
{{- end }}

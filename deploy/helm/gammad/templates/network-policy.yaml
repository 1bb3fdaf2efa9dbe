{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- /* A rule with no peers would admit everyone, so it is left out. */}}
{{- $rules := list }}
{{- if and (eq .Values.kind "Deployment") $policy.clients }}
{{- $rules = append $rules (dict "from" $policy.clients "ports" (list (dict "port" .Values.port))) }}
{{- end }}
{{- if and .Values.metrics.enabled $policy.scrapers }}
{{- $rules = append $rules (dict "from" $policy.scrapers "ports" (list (dict "port" .Values.metrics.port))) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "gammad.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "gammad.selector" . | nindent 6 }}
  {{- /* The daemon opens no connection, so there is no egress rule. */}}
  policyTypes: [Ingress, Egress]
  {{- with $rules }}
  ingress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

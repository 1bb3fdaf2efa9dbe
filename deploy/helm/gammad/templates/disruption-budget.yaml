{{- /* A drain leaves a DaemonSet's pods alone, and a budget cannot count them. */}}
{{- if eq .Values.kind "Deployment" }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "gammad.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "gammad.selector" . | nindent 6 }}
  maxUnavailable: {{ toJson .Values.maxUnavailable }}
  {{- /* A pod whose GPU has failed must not hold up the repair of its node. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}

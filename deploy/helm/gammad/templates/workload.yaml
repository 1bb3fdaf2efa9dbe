{{- include "gammad.check" . -}}
apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata: {{- include "gammad.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "gammad.selector" . | nindent 6 }}
  minReadySeconds: {{ int .Values.minReadySeconds }}
  {{- if eq .Values.kind "Deployment" }}
  replicas: {{ int .Values.replicas }}
  {{- /* One replacement, with five minutes to pull the image. */}}
  progressDeadlineSeconds: {{ add (include "gammad.gracePeriod" .) 300 .Values.startupSeconds .Values.minReadySeconds }}
  strategy:
  {{- else }}
  updateStrategy:
  {{- end }}
    type: RollingUpdate
    rollingUpdate:
      {{- /* The old pod holds the GPUs and the socket, so an extra one could not start. */}}
      maxSurge: 0
      maxUnavailable: {{ toJson .Values.maxUnavailable }}
  template: {{- include "gammad.pod" . | nindent 4 }}

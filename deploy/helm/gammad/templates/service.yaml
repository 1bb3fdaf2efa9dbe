{{- if or (eq .Values.kind "Deployment") .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "gammad.metadata" . | nindent 2 }}
spec:
  {{- /* A client spreads a request over the pods, so it needs each one's address. */}}
  clusterIP: None
  selector: {{- include "gammad.selector" . | nindent 4 }}
  ports:
    {{- if eq .Values.kind "Deployment" }}
    - name: grpc
      port: {{ int .Values.port }}
      targetPort: grpc
      {{- /* Tells a mesh not to read TLS as HTTP/2. */}}
      appProtocol: {{ empty .Values.tls.secret | ternary "grpc" "tls" }}
    {{- end }}
    {{- if .Values.metrics.enabled }}
    - name: metrics
      port: {{ int .Values.metrics.port }}
      targetPort: metrics
      appProtocol: http
    {{- end }}
{{- end }}

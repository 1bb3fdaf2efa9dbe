{{/* The rules that span several values, whose breach a schema could not explain. */}}
{{- define "gammad.check" -}}
{{- $v := .Values -}}
{{- $authenticates := or $v.tokens.secret $v.tls.clientCaSecret -}}
{{- if not $v.image.repository -}}
  {{- fail "set image.repository to where you pushed the image of deploy/Containerfile" -}}
{{- end -}}
{{- if eq $v.kind "Deployment" -}}
  {{- if and $v.tls.clientCaSecret (not $v.tls.secret) -}}
    {{- fail "tls.clientCaSecret needs tls.secret" -}}
  {{- end -}}
  {{- if not (or $v.insecure (and $v.tls.secret $authenticates)) -}}
    {{- fail "a Deployment needs tls.secret, with tokens.secret or tls.clientCaSecret; or set insecure=true" -}}
  {{- end -}}
  {{- if and $v.tokens.secret (not $v.tls.secret) -}}
    {{- fail "tokens.secret needs tls.secret, since clients send no token unencrypted" -}}
  {{- end -}}
  {{- if eq (toString $v.gpu.count) "all" -}}
    {{- fail "gpu.count=all needs kind=DaemonSet, since two replicas could share a node" -}}
  {{- end -}}
  {{- if and $v.metrics.enabled (eq (int $v.port) (int $v.metrics.port)) -}}
    {{- fail "port and metrics.port must differ" -}}
  {{- end -}}
{{- else if or $v.tls.secret $v.tls.clientCaSecret $v.insecure -}}
  {{- fail "tls and insecure need kind=Deployment; a DaemonSet serves only its node's socket" -}}
{{- end -}}
{{- if and (eq $v.gpu.vendor "none") (or $v.gpu.resource $v.client.gpu (ne (toString $v.gpu.count) "1")) -}}
  {{- fail "gpu.resource, gpu.count and client.gpu need gpu.vendor" -}}
{{- end -}}
{{- if and (eq $v.gpu.vendor "amd") (eq (toString $v.gpu.count) "all") -}}
  {{- fail "gpu.count is all, which AMD's device plugin cannot give; claim a number of GPUs" -}}
{{- end -}}
{{- $labels := keys $v.podLabels -}}
{{- range $name := list "serviceMonitor" "alerts" "dashboard" -}}
  {{- $extra := get $v.metrics $name -}}
  {{- if and $extra.enabled (not $v.metrics.enabled) -}}
    {{- fail (printf "metrics.%s needs metrics.enabled" $name) -}}
  {{- end -}}
  {{- $labels = concat $labels (keys $extra.labels) -}}
{{- end -}}
{{- range $key, $_ := include "gammad.selector" . | fromYaml -}}
  {{- if has $key $labels -}}
    {{- fail (printf "the label %s is the chart's own" $key) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

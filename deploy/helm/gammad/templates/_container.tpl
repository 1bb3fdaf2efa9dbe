{{/* The daemon's flags, as a map. A flag with no value is true. */}}
{{- define "gammad.flags" -}}
{{- $v := .Values -}}
{{- $flags := dict
      "devices" (get (dict "none" "cpu" "intel" "ze" "nvidia" "cuda" "amd" "hip") $v.gpu.vendor)
      "memory" (print (include "gammad.memoryBudget" .) "MiB")
      "grace" $v.drainSeconds -}}
{{- if eq $v.kind "DaemonSet" -}}
  {{- $_ := set $flags "listen" "unix:/tmp/probe.sock,unix:/run/gammad/gammad.sock" -}}
  {{- $_ := set $flags "socket-group" $v.socket.group -}}
{{- else -}}
  {{- $_ := set $flags "listen" (printf "unix:/tmp/probe.sock,0.0.0.0:%d" (int $v.port)) -}}
{{- end -}}
{{- if $v.tls.secret -}}
  {{- $_ := merge $flags (dict "tls-cert" "/etc/gammad/tls.crt" "tls-key" "/etc/gammad/tls.key") -}}
{{- end -}}
{{- if $v.tls.clientCaSecret -}}
  {{- $_ := set $flags "tls-client-ca" "/etc/gammad/client-ca.crt" -}}
{{- end -}}
{{- if $v.tokens.secret -}}
  {{- $_ := set $flags "tokens" "/etc/gammad/tokens" -}}
{{- end -}}
{{- if $v.insecure -}}
  {{- $_ := set $flags "insecure" true -}}
{{- end -}}
{{- if $v.metrics.enabled -}}
  {{- $_ := merge $flags (dict "metrics" (printf "0.0.0.0:%d" (int $v.metrics.port)) "insecure-metrics" true) -}}
{{- end -}}
{{- /* Root in a pod is not the node's. The daemon refuses a flag with nothing after its =. */}}
- "--admin-users"
- {{ toJson $v.adminUsers | trimAll "[]" | quote }}
{{- /* As JSON, a large whole number is not written with an exponent. */ -}}
{{- range $name, $value := mergeOverwrite $flags $v.settings }}
{{- if kindIs "bool" $value }}
{{- if $value }}
- {{ print "--" $name | quote }}
{{- end }}
{{- else }}
- {{ print "--" $name "=" (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "gammad.resources" -}}
{{- $resources := deepCopy .Values.resources -}}
{{- $gpu := .Values.gpu -}}
{{- if ne (toString $gpu.count) "all" -}}
  {{- with include "gammad.gpuResource" . }}{{ $_ := set $resources.limits . $gpu.count }}{{ end -}}
{{- else if eq $gpu.vendor "intel" -}}
  {{- $_ := set $resources.limits $gpu.intelMonitoringResource 1 -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}

{{- define "gammad.container" -}}
{{- $v := .Values -}}
name: gammad
{{ include "gammad.image" . }}
command: [gammad]
args: {{- include "gammad.flags" . | trim | nindent 2 }}
env:
  {{- /* For the probes, and for gammactl under kubectl exec. */}}
  - name: GAMMAD_SERVER
    value: unix:/tmp/probe.sock
  {{- /* The daemon would count the node's CPUs, which a quota does not hide. */}}
  - name: GAMMAD_THREADS
    valueFrom:
      resourceFieldRef:
        resource: {{ hasKey $v.resources.limits "cpu" | ternary "limits.cpu" "requests.cpu" }}
        divisor: "1"
  {{- if eq $v.gpu.vendor "intel" }}
  - name: XDG_CACHE_HOME
    value: /tmp
  {{- else if eq $v.gpu.vendor "nvidia" }}
  - name: CUDA_CACHE_PATH
    value: /tmp/cuda
  {{- if eq (toString $v.gpu.count) "all" }}
  - name: NVIDIA_VISIBLE_DEVICES
    value: all
  {{- end }}
  {{- end }}
  {{- with $v.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- if or (eq $v.kind "Deployment") $v.metrics.enabled }}
ports:
  {{- if eq $v.kind "Deployment" }}
  - name: grpc
    containerPort: {{ int $v.port }}
  {{- end }}
  {{- if $v.metrics.enabled }}
  - name: metrics
    containerPort: {{ int $v.metrics.port }}
  {{- end }}
{{- end }}
{{- /* The kubelet's own gRPC probe has no TLS, so these use the pod's private socket. */}}
startupProbe:
  exec:
    command: [gammactl, health]
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: {{ int $v.startupSeconds }}
readinessProbe:
  exec:
    command: [gammactl, health]
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 2
{{- /* Not health: a daemon with every device in quarantine is alive, and tests them again. */}}
livenessProbe:
  exec:
    command: [gammactl, devices]
  periodSeconds: 10
  timeoutSeconds: 10
  failureThreshold: 3
{{- if and (eq $v.kind "Deployment") $v.preStopSeconds }}
lifecycle:
  preStop:
    sleep:
      seconds: {{ int $v.preStopSeconds }}
{{- end }}
resources: {{- include "gammad.resources" . | nindent 2 }}
securityContext: {{- include "gammad.confined" . | nindent 2 }}
volumeMounts:
  - name: tmp
    mountPath: /tmp
  {{- if eq $v.kind "DaemonSet" }}
  - name: socket
    mountPath: /run/gammad
  {{- end }}
  {{- if or $v.tls.secret $v.tokens.secret }}
  {{- /* With no subPath, so that renewals reach the running daemon. */}}
  - name: credentials
    mountPath: /etc/gammad
    readOnly: true
  {{- end }}
{{- end -}}

{{/* A Service's name is a DNS label that starts with a letter, and a release's need not be. The client's adds 7 characters. */}}
{{- define "gammad.name" -}}
{{- $release := replace "." "-" .Release.Name -}}
{{- ternary $release (print "gammad-" $release) (hasPrefix "gammad" $release) | trunc 56 | trimSuffix "-" -}}
{{- end -}}

{{- define "gammad.selector" -}}
app.kubernetes.io/name: gammad
app.kubernetes.io/instance: {{ quote .Release.Name }}
app.kubernetes.io/component: daemon
{{- end -}}

{{- define "gammad.metadata" -}}
name: {{ include "gammad.name" . | quote }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "gammad.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
  app.kubernetes.io/managed-by: {{ quote .Release.Service }}
  helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" | quote }}
{{- end -}}

{{/* What every container of the chart has. */}}
{{- define "gammad.image" -}}
{{- $image := .Values.image -}}
{{- $version := empty $image.digest | ternary (print ":" (default .Chart.AppVersion $image.tag)) (print "@" $image.digest) -}}
image: {{ print $image.repository $version | quote }}
imagePullPolicy: {{ quote $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{- define "gammad.confined" -}}
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
{{- end -}}

{{/* What the daemon's pod and the client's have in common. */}}
{{- define "gammad.podBasics" -}}
automountServiceAccountToken: false
{{- /* A Service named gammad would add variables among the daemon's own GAMMAD_ ones. */}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .Values.runtimeClassName }}
runtimeClassName: {{ quote . }}
{{- end }}
nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toYaml | nindent 2 }}
{{- $tolerations := .Values.tolerations }}
{{- if ne .Values.gpu.vendor "none" }}
{{- /* Clouds taint a GPU node with the name of its resource. */}}
{{- $tolerations = append $tolerations (dict "key" (include "gammad.gpuResource" .) "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}
{{- with $tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "gammad.gpuResource" -}}
{{- .Values.gpu.resource | default (get (dict "intel" "gpu.intel.com/i915" "nvidia" "nvidia.com/gpu" "amd" "amd.com/gpu") .Values.gpu.vendor) -}}
{{- end -}}

{{/* In MiB. The downward API could give the limit, but not a part of it. */}}
{{- define "gammad.memoryBudget" -}}
{{- $limit := toString .Values.resources.limits.memory -}}
{{- $unit := regexFind "[kKMGT]i?$" $limit -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 0x400 "Mi" 0x100000 "Gi" 0x40000000 "Ti" 0x10000000000 -}}
{{- $mebibytes := divf (mulf (trimSuffix $unit $limit) (get $units $unit)) 0x100000 | int64 -}}
{{- $budget := div (mul $mebibytes .Values.memoryBudgetPercent) 100 -}}
{{- if or (lt $budget 32) (lt (sub $mebibytes $budget) 64) -}}
{{- fail (printf "resources.limits.memory and memoryBudgetPercent give calls %d MiB and leave %d MiB; the least is 32 and 64" $budget (sub $mebibytes $budget)) -}}
{{- end -}}
{{- $budget -}}
{{- end -}}

{{/* The daemon exits at most two seconds after its drain, and three more are to spare. */}}
{{- define "gammad.gracePeriod" -}}
{{- add (eq .Values.kind "Deployment" | ternary .Values.preStopSeconds 0) .Values.drainSeconds 5 -}}
{{- end -}}

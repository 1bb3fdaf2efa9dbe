{{- define "gammad.pod" -}}
{{- $v := .Values -}}
{{- $local := eq $v.kind "DaemonSet" -}}
metadata:
  labels:
    {{- include "gammad.selector" . | nindent 4 }}
    {{- with $v.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with $v.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "gammad.podBasics" . | nindent 2 }}
  {{- with $v.priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- with $v.affinity }}
  affinity: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if not $local }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "gammad.selector" . | nindent 10 }}
      matchLabelKeys: [pod-template-hash]
  {{- end }}
  terminationGracePeriodSeconds: {{ include "gammad.gracePeriod" . }}
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ int64 $v.user }}
    runAsGroup: {{ int64 $v.user }}
    fsGroup: {{ int64 $v.user }}
    {{- /* Only a member of a group can give it the socket. */}}
    {{- with $local | ternary (append $v.gpu.groups $v.socket.group) $v.gpu.groups }}
    supplementalGroups: {{ toJson . }}
    {{- end }}
    seccompProfile:
      type: RuntimeDefault
  {{- if and $local $v.socket.chown }}
  {{- /* The kubelet makes a hostPath for root, and fsGroup does not apply to it. */}}
  initContainers:
    - name: chown
      {{- include "gammad.image" . | nindent 6 }}
      command: [chown, --recursive, "{{ int64 $v.user }}:{{ int64 $v.socket.group }}", /run/gammad]
      {{- /* The same as the daemon's, which costs nothing and keeps the pod's QoS class. */}}
      resources: {{- toYaml $v.resources | nindent 8 }}
      securityContext:
        runAsNonRoot: false
        runAsUser: 0
        {{- include "gammad.confined" . | nindent 8 }}
          add: [CHOWN]
      volumeMounts:
        - name: socket
          mountPath: /run/gammad
  {{- end }}
  containers:
    - {{ include "gammad.container" . | indent 6 | trim }}
  volumes:
    {{- /* For the probes' socket, and the driver's cache of modules. */}}
    - name: tmp
      emptyDir:
        sizeLimit: 1Gi
    {{- if $local }}
    - name: socket
      hostPath:
        path: {{ quote $v.socket.hostPath }}
        type: {{ ternary "DirectoryOrCreate" "Directory" $v.socket.chown }}
    {{- end }}
    {{- if or $v.tls.secret $v.tokens.secret }}
    - name: credentials
      projected:
        defaultMode: 288 # 0440
        sources:
          {{- with $v.tls.secret }}
          - secret:
              name: {{ quote . }}
              items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
          {{- end }}
          {{- with $v.tls.clientCaSecret }}
          - secret:
              name: {{ quote . }}
              items: [{key: ca.crt, path: client-ca.crt}]
          {{- end }}
          {{- with $v.tokens.secret }}
          - secret:
              name: {{ quote . }}
              items: [{key: tokens, path: tokens}]
          {{- end }}
    {{- end }}
{{- end -}}

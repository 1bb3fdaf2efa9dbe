{{- if eq .Values.kind "DaemonSet" }}
# A client of the node's daemon, under a user of its own.
apiVersion: v1
kind: Pod
metadata:
  name: {{ print (include "gammad.name" .) "-client" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: gammad
    app.kubernetes.io/instance: {{ quote .Release.Name }}
    app.kubernetes.io/component: client
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "gammad.podBasics" . | nindent 2 }}
  # Only on a node that has a daemon.
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          namespaces: [{{ quote .Release.Namespace }}]
          labelSelector:
            matchLabels: {{- include "gammad.selector" . | nindent 14 }}
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ int64 .Values.client.user }}
    runAsGroup: {{ int64 .Values.client.user }}
    # The first of these admits it to the socket, and to shared memory.
    supplementalGroups: {{ prepend .Values.gpu.groups .Values.socket.group | toJson }}
    seccompProfile:
      type: RuntimeDefault
  # A client that finds no daemon at its start gives up within 15 seconds, so wait for one.
  initContainers:
    - name: wait
      {{- include "gammad.image" . | nindent 6 }}
      command: [timeout, "{{ int .Values.startupSeconds }}", sh, -c, until gammactl health; do sleep 1; done]
      {{- include "gammad.clientAccess" . | nindent 6 }}
      resources:
        requests: {cpu: 100m}
        limits: {memory: 256Mi}
  containers:
    - name: client
      {{- include "gammad.image" . | nindent 6 }}
      command: [gammactl, sample, --shape=2.5, --count=10, --seed=42, --transport=shm, --output=-]
      {{- include "gammad.clientAccess" . | nindent 6 }}
      resources:
        requests: {cpu: 100m}
        limits:
          memory: 256Mi
          {{- if .Values.client.gpu }}
          {{ include "gammad.gpuResource" . | quote }}: 1
          {{- end }}
  volumes:
    # The folder and not the socket, which each new daemon replaces.
    - name: socket
      hostPath:
        path: {{ quote .Values.socket.hostPath }}
        type: Directory
{{- end }}

{{- define "gammad.clientAccess" -}}
env:
  - name: GAMMAD_SERVER
    value: unix:/run/gammad/gammad.sock
volumeMounts:
  - name: socket
    mountPath: /run/gammad
    readOnly: true
securityContext: {{- include "gammad.confined" . | nindent 2 }}
{{- end }}

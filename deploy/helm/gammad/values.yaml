# docs/kubernetes.md is the manual, and values.schema.json checks these values.

# DaemonSet: one daemon on each node, behind a unix socket.
# Deployment: a pool of daemons, behind a headless Service.
kind: DaemonSet

image:
  # Where you pushed the image of deploy/Containerfile. It has no default.
  repository: ""
  # The chart's appVersion if empty. A digest overrides it.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

gpu:
  # none, intel, nvidia or amd. A pod that finds no such GPU fails, and does not
  # fall back to the CPU.
  vendor: none
  # If empty, gpu.intel.com/i915, nvidia.com/gpu or amd.com/gpu.
  resource: ""
  # How many a pod claims. In a DaemonSet, `all` sees every GPU of the node and
  # leaves them all for other pods to claim.
  count: 1
  # What `all` claims on Intel. Older plugins call it gpu.intel.com/i915_monitoring
  # or gpu.intel.com/xe_monitoring.
  intelMonitoringResource: gpu.intel.com/monitoring
  # The numbers of the groups that own the GPUs' device files, such as render's.
  groups: []

# The CPU backend has a thread for each CPU of the limit, or else of the request.
resources:
  requests:
    cpu: 2
  limits:
    memory: 4Gi
# The part of the memory limit that calls may reserve. The rest is for the
# program, gRPC's buffers and the GPU driver.
memoryBudgetPercent: 50

# More of the daemon's flags, such as `max-calls: 100`.
settings:
  log-format: json

# The daemon's user and group.
user: 7411
# The numbers of the other users who may see and cancel every tenant's requests.
# Any pod that runs as one of them, and reaches the socket, may do so.
adminUsers: []

# How long the self-tests may take before the container is restarted.
startupSeconds: 600
# How long running calls have after SIGTERM. The pod's grace period follows it.
drainSeconds: 10
# How many pods an upgrade, or evictions from a Deployment, may take at a time.
maxUnavailable: 1
# How long a new pod must be ready before the next is replaced. Keep it at least
# as long as the cluster's DNS is cached, so that clients know of the new one.
minReadySeconds: 30

# For a DaemonSet.
socket:
  # The node's folder for gammad.sock. Its name must have "gammad" in it.
  hostPath: /run/gammad
  # Pods in this group can use the socket.
  group: 7412
  # Whether an init container, as root, gives that folder to the daemon's user.
  chown: true
# The pod that `helm test` runs on a DaemonSet's socket.
client:
  user: 7413
  # Whether it claims a GPU, as a simulation that takes batches there would.
  gpu: false

# For a Deployment. It needs tls.secret, with tokens.secret or tls.clientCaSecret.
replicas: 3
port: 7411
# How long a leaving pod serves on, while its address leaves the Service.
preStopSeconds: 5
tls:
  # A Secret with tls.crt and tls.key.
  secret: ""
  # A Secret with ca.crt, which must have signed each client's certificate.
  clientCaSecret: ""
tokens:
  # A Secret whose key `tokens` has lines of NAME TOKEN. In a DaemonSet too, they
  # keep apart the pods that share a user's number.
  secret: ""
# Serves without those, as behind a service mesh.
insecure: false

metrics:
  # In plain HTTP. They name the tenants.
  enabled: true
  port: 9411
  serviceMonitor:
    # It needs the Prometheus Operator.
    enabled: false
    interval: 30s
    labels: {}
  # monitoring/alerts.yaml, as a PrometheusRule. It needs the operator too.
  alerts:
    enabled: false
    labels: {}
  # monitoring/dashboard.json, as a ConfigMap that Grafana's sidecar finds by a label.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

networkPolicy:
  enabled: true
  # Who may reach each port, as NetworkPolicy peers. An empty list admits nobody.
  clients:
    - podSelector:
        matchLabels:
          gammad-client: "true"
  scrapers:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# These go into the pod as they are.
env: []
podLabels: {}
podAnnotations: {}
nodeSelector: {}
affinity: {}
tolerations: []
priorityClassName: ""
runtimeClassName: ""

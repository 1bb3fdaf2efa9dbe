# Prometheus's rules for gammad. They need no particular label on its targets.
groups:
  - name: gammad
    rules:
      - alert: GammadDown
        expr: up == 0 and ignoring (version) last_over_time(gammad_build_info[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The daemon at {{ $labels.instance }} does not answer.
          description: Its clients give up after a minute. Read its log.

      - alert: GammadNoHealthyDevice
        expr: max without (device) (gammad_device_healthy) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Every device of {{ $labels.instance }} is quarantined.
          description: "`gammactl devices` shows why."

      # A series starts at its first count, where increase() sees nothing.
      - alert: GammadWrongBits
        expr: >-
          sum without (tenant, method, status) (
            increase(gammad_requests_total{status="DATA_LOSS"}[15m]) > 0
            or (gammad_requests_total{status="DATA_LOSS"} unless gammad_requests_total offset 15m)
          )
        labels: {severity: critical}
        annotations:
          summary: A device of {{ $labels.instance }} has given wrong bits to a call.
          description: The log names the device, and the period whose results are suspect.

      - alert: GammadDeviceQuarantined
        expr: gammad_device_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} stays quarantined."
          description: "`gammactl devices` shows why."

      - alert: GammadDeviceKeepsFailing
        expr: increase(gammad_device_quarantines_total[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} passes its tests and then fails again."
          description: Leave it out of --devices until it has been looked at.

      - alert: GammadNearlyFull
        expr: >-
          gammad_memory_bytes / gammad_memory_budget_bytes > 0.9
          or gammad_calls / gammad_calls_limit > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near --memory or --max-calls."
          description: "`gammactl usage` shows who holds them."

      - alert: GammadRefusingCalls
        expr: sum without (method, status) (rate(gammad_requests_total{status="RESOURCE_EXHAUSTED"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls of {{ $labels.tenant }} keep meeting a cap of {{ $labels.instance }}.
          description: "`gammactl calls` shows what is running."

      - alert: GammadCallsWait
        expr: histogram_quantile(0.99, sum without (method) (rate(gammad_call_wait_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls wait over a second for a device of {{ $labels.instance }}.
          description: "`gammactl calls` shows what is running."

      - alert: GammadRefusedTokens
        expr: sum without (tenant, method, status) (rate(gammad_requests_total{status="UNAUTHENTICATED"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Callers keep reaching {{ $labels.instance }} with no valid token.
          description: The log has their addresses, under "refused credentials".

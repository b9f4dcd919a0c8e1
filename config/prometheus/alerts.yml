# Gateways that are scraped under one job count as one fleet. The windows need a scrape every 15 s or oftener.
groups:
  - name: sluice
    rules:
      - alert: SluiceLockFailures
        expr: |
          sum by (job, route) (rate(sluice_lock_requests_total{outcome=~"busy|unavailable"}[1m]))
            / sum by (job, route) (rate(sluice_lock_requests_total[1m])) > 0.05
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests on route {{ $labels.route }} did not get their lock."
          description: Look for a slow holder among the held locks, and for Redis errors.

      - alert: SluiceRefusals
        expr: |
          sum by (job, route) (rate(sluice_ratelimit_decisions_total{outcome=~"refused|banned"}[1m]))
            / sum by (job, route) (rate(sluice_ratelimit_decisions_total[1m])) > 0.2
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Rate limits refuse {{ $value | humanizePercentage }} of the requests on route {{ $labels.route }}."
          description: The top consumers show whether that is one client or everybody.

      - alert: SluiceRedisMemory
        expr: |
          max by (job, node) (sluice_redis_memory_used_bytes / (sluice_redis_memory_max_bytes > 0)) > 0.7
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Redis at {{ $labels.node }} uses {{ $value | humanizePercentage }} of its maxmemory."
          description: The cache has stopped writing to it, and new jobs get 503. At 90%, so do idempotency keys and codes.

      - alert: SluiceDegraded
        expr: sluice_degraded == 1
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "Gateway {{ $labels.instance }} cannot use a Redis master."
          description: Its filters follow their store-failure rules. /actuator/health names the cause.

      - alert: SluiceUsageLost
        expr: increase(sluice_usage_dropped_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Gateway {{ $labels.instance }} is losing usage."
          description: Redis has not taken its usage, and its memory for usage is full. Invoices will be too low.

# promtool test rules config/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: lock failures of both kinds are summed over the gateways, for each route
    interval: 15s
    input_series:
      - { series: 'sluice_lock_requests_total{job="sluice", instance="a", route="over", outcome="granted"}', values: 0+47x20 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="b", route="over", outcome="granted"}', values: 0+47x20 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="a", route="over", outcome="busy"}', values: 0+3x8 24x11 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="b", route="over", outcome="unavailable"}', values: 0+3x8 24x11 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="a", route="under", outcome="granted"}', values: 0+96x20 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="a", route="under", outcome="busy"}', values: 0+4x20 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="a", route="idle", outcome="granted"}', values: 1x20 }
      - { series: 'sluice_lock_requests_total{job="sluice", instance="a", route="idle", outcome="busy"}', values: 9x20 }
    alert_rule_test:
      - alertname: SluiceLockFailures
        eval_time: 2m
        exp_alerts:
          - exp_labels: { job: sluice, route: over, severity: warning }
            exp_annotations:
              summary: 6% of the requests on route over did not get their lock.
              description: Look for a slow holder among the held locks, and for Redis errors.
      - { alertname: SluiceLockFailures, eval_time: 3m, exp_alerts: [] }

  - name: refusals include bans and every tier, and must last
    interval: 15s
    input_series:
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="over", tier="local", outcome="admitted"}', values: 0+79x20 }
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="over", tier="store", outcome="refused"}', values: 0+11x20 }
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="over", tier="local", outcome="banned"}', values: 0+10x20 }
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="under", tier="local", outcome="admitted"}', values: 0+81x20 }
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="under", tier="local", outcome="refused"}', values: 0+19x20 }
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="spike", tier="local", outcome="admitted"}', values: 0+10x20 }
      - { series: 'sluice_ratelimit_decisions_total{job="sluice", route="spike", tier="local", outcome="refused"}', values: 0x9 900x10 }
      - { series: 'sluice_ratelimit_shadow_decisions_total{job="sluice", route="under", tier="local", outcome="refused"}', values: 0+99x20 }
    alert_rule_test:
      - { alertname: SluiceRefusals, eval_time: 2m, exp_alerts: [] }
      - alertname: SluiceRefusals
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: sluice, route: over, severity: warning }
            exp_annotations:
              summary: Rate limits refuse 21% of the requests on route over.
              description: The top consumers show whether that is one client or everybody.

  - name: a full node alerts once however many gateways see it, and one without a maxmemory never
    interval: 15s
    input_series:
      - { series: 'sluice_redis_memory_used_bytes{job="sluice", instance="a", node="over:6379"}', values: 710x8 }
      - { series: 'sluice_redis_memory_max_bytes{job="sluice", instance="a", node="over:6379"}', values: 1000x8 }
      - { series: 'sluice_redis_memory_used_bytes{job="sluice", instance="b", node="over:6379"}', values: 705x8 }
      - { series: 'sluice_redis_memory_max_bytes{job="sluice", instance="b", node="over:6379"}', values: 1000x8 }
      - { series: 'sluice_redis_memory_used_bytes{job="sluice", instance="a", node="under:6379"}', values: 690x8 }
      - { series: 'sluice_redis_memory_max_bytes{job="sluice", instance="a", node="under:6379"}', values: 1000x8 }
      - { series: 'sluice_redis_memory_used_bytes{job="sluice", instance="a", node="unbounded:6379"}', values: 9000x8 }
      - { series: 'sluice_redis_memory_max_bytes{job="sluice", instance="a", node="unbounded:6379"}', values: 0x8 }
    alert_rule_test:
      - { alertname: SluiceRedisMemory, eval_time: 45s, exp_alerts: [] }
      - alertname: SluiceRedisMemory
        eval_time: 1m
        exp_alerts:
          - exp_labels: { job: sluice, node: "over:6379", severity: critical }
            exp_annotations:
              summary: Redis at over:6379 uses 71% of its maxmemory.
              description: The cache has stopped writing to it, and new jobs get 503. At 90%, so do idempotency keys and codes.

  - name: an outage alerts, and a failover of a few seconds does not
    interval: 15s
    input_series:
      - { series: 'sluice_degraded{job="sluice", instance="outage"}', values: 0 1 1 1 0 }
      - { series: 'sluice_degraded{job="sluice", instance="failover"}', values: 0 1 0 1 0 }
      - { series: 'sluice_degraded{job="sluice", instance="sound"}', values: 0x4 }
    alert_rule_test:
      - { alertname: SluiceDegraded, eval_time: 30s, exp_alerts: [] }
      - alertname: SluiceDegraded
        eval_time: 45s
        exp_alerts:
          - exp_labels: { job: sluice, instance: outage, severity: critical }
            exp_annotations:
              summary: Gateway outage cannot use a Redis master.
              description: Its filters follow their store-failure rules. /actuator/health names the cause.
      - { alertname: SluiceDegraded, eval_time: 1m, exp_alerts: [] }

  - name: any dropped usage alerts
    interval: 15s
    input_series:
      - { series: 'sluice_usage_dropped_total{job="sluice", instance="full"}', values: 0 0 1 }
    alert_rule_test:
      - { alertname: SluiceUsageLost, eval_time: 15s, exp_alerts: [] }
      - alertname: SluiceUsageLost
        eval_time: 30s
        exp_alerts:
          - exp_labels: { job: sluice, instance: full, severity: critical }
            exp_annotations:
              summary: Gateway full is losing usage.
              description: Redis has not taken its usage, and its memory for usage is full. Invoices will be too low.

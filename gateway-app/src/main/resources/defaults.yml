# What the service assumes unless it is told otherwise.
spring:
  application.name: sluice
  main.banner-mode: "off"
  web.resources.add-mappings: false
  lifecycle.timeout-per-shutdown-phase: 25s
  cloud.gateway.server.webflux:
    httpclient:
      connect-timeout: 2000
      response-timeout: 60s
      pool:
        type: fixed
        max-connections: 2048
        acquire-timeout: 2000
        max-life-time: 60s
        eviction-interval: 30s
    global-filter: # Sluice's routing filter stands in
      netty-routing.enabled: false
      websocket-routing.enabled: false
    filter.add-request-parameter.enabled: false # ParameterFilters stands in for these three
    filter.remove-request-parameter.enabled: false
    filter.rewrite-request-parameter.enabled: false
    globalcors.enabled: false # only the listener for routes' own rules; RouteCors stands in
    predicate.path.enabled: false # SlashBlindPathPredicate stands in
    predicate.host.enabled: false # HostPredicate stands in
    predicate.remote-addr.enabled: false # ClientAddressPredicate stands in
    filter.retry.enabled: false # BufferingRetry stands in
    filter.circuit-breaker.enabled: false # and BufferingCircuitBreaker
    handler-mapping.order: -2 # ahead of controllers and router functions, of which there are none
    metrics.enabled: false
    observability.enabled: false
  cloud.loadbalancer.cache.ttl: 1s # the instances reload
  data.redis:
    repositories.enabled: false
    # For the stock RequestRateLimiter. Sluice's own connections refresh every 5 s regardless.
    lettuce.cluster.refresh.period: 5s

# On Kubernetes, Boot would take the client's address from a header that clients can write.
server.request.header.forwarded.strategy: none
server.max-http-request-header-size: 64KB
server.netty.max-initial-line-length: 32KB

# Resilience4j's own defaults would end a call after 1 s, and allow 25 at a time.
resilience4j:
  timelimiter.configs.default.timeout-duration: 365d
  bulkhead.configs.default.max-concurrent-calls: 2147483647
  # A client's stalled or malformed upload says nothing about the upstream.
  circuitbreaker.configs.default.ignore-exceptions: dev.sluice.internal.http.RefusalException

management:
  server:
    address: 127.0.0.1
    port: 8081
  endpoints.web.exposure.include: health,prometheus,sluice
  endpoint.health:
    probes.enabled: true
    show-details: always
    status.order: down,out-of-service,degraded,up,unknown
  health.redis.enabled: false # it blocks while Redis is down, and calls that DOWN
  observations.enable.http.server.requests: false
  tracing.sampling.probability: 1.0 # once an OTLP endpoint is set

logging.level:
  org.springframework.cloud.gateway.route.RouteDefinitionRouteLocator: warn
  io.lettuce.core: warn
  reactor.netty.http.client: error # a stack trace for each failed call, of which Sluice logs a sample
  reactor.netty.channel.FluxReceive: error # likewise
  org.springframework.context.support: error # warnings about Spring Cloud's own beans
  org.springframework.core.annotation.MergedAnnotation: error # the same about Boot's absent security module
  org.hibernate.validator.internal.metadata: error # and about Gateway's annotations

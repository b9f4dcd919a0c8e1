# The settings of the gateway that the warm-up runs, over those of defaults.yml.
sluice:
  store: memory
  trusted-proxies: 127.0.0.1
server:
  address: 127.0.0.1
  port: 0
  shutdown: immediate
management:
  server.port: -1
  metrics.use-global-registry: false

spring.cloud.gateway.server.webflux:
  httpclient.pool.eviction-interval: 0s # its timer would outlive the gateway
  routes:
    - id: by-user
      uri: &upstream http://127.0.0.1:${warm-up.upstream-port}
      predicates: [Path=/by-user/**]
      filters: [{ name: RateLimit, args: { limits: 1000000/s, key: "header:X-User" } }]
    - id: by-address
      uri: *upstream
      predicates: [Path=/by-address/**]
      filters: [RateLimit=100000000/day]
    - id: refused
      uri: *upstream
      predicates: [Path=/refused]
      filters: [{ name: RateLimit, args: { limits: 2/s, key: "header:X-User" } }]

# What the request path needs, by the start of the class's name. The others would take time, or call a server.
warm-up.auto-configurations:
  - dev.sluice.
  - org.springframework.boot.autoconfigure.context.
  - org.springframework.boot.autoconfigure.ssl.
  - org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration
  - org.springframework.boot.micrometer.metrics.autoconfigure.export.prometheus.
  - org.springframework.boot.reactor.netty.autoconfigure.NettyReactiveWebServerAutoConfiguration
  - org.springframework.boot.webflux.autoconfigure.HttpHandlerAutoConfiguration
  - org.springframework.boot.webflux.autoconfigure.WebFluxAutoConfiguration
  - org.springframework.cloud.gateway.config.GatewayAutoConfiguration

# Sluice for the proxies in this folder. See docs/decide.md.
sluice:
  mode: decide
  store: memory # leave this out to count in Redis
  trusted-proxies: 127.0.0.1 # the proxy that asks

server:
  address: 127.0.0.1
  port: 8080

spring.cloud.gateway.server.webflux.routes:
  - id: all
    predicates:
      - Path=/**
    filters:
      - RateLimit=5/min

sluice.store: memory
spring.cloud.gateway.server.webflux.routes:
  - id: hello
    uri: ${upstream:http://127.0.0.1:8070}
    predicates:
      - Path=/demo/hello
    filters:
      - RateLimit=2/day

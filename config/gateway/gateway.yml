# The gateways of docker-compose.yml. A change to the routes takes effect while they run.
spring.data.redis:
  cluster.nodes: redis-1:6379,redis-2:6379,redis-3:6379,redis-4:6379,redis-5:6379,redis-6:6379
  password: ${REDIS_PASSWORD}

spring.cloud.gateway.server.webflux.routes:
  - id: hello
    uri: http://demo:8070
    predicates:
      - Path=/demo/hello
    filters:
      - RateLimit=5/min

  - id: sale
    uri: http://demo:8070
    predicates:
      - Path=/demo/sale/{item}
    filters:
      - name: Lock
        args:
          key: path:item
          methods: POST
          wait: 30s
          mode: ${sale.lock-mode:single}

  - id: pay
    uri: http://demo:8070
    predicates:
      - Path=/demo/pay
    filters:
      - Idempotency=required

  - id: news
    uri: http://demo:8070
    predicates:
      - Path=/demo/news
    filters:
      - SharedCache=1min

  # 'docker compose logs demo' shows the SMS.
  - id: code
    uri: http://demo:8070
    predicates:
      - Path=/demo/code
    filters:
      - name: IssueCode
        args: { name: login, to: "body:/phone" }

  - id: login
    uri: http://demo:8070
    predicates:
      - Path=/demo/login
    filters:
      - name: RequireCode
        args: { name: login, to: "body:/phone", code: "body:/code" }

---
spring.config.activate.on-profile: redlock
sale.lock-mode: redlock
sluice.lock.redlock-nodes:
  - redis://:${REDIS_PASSWORD}@redlock-1:6379
  - redis://:${REDIS_PASSWORD}@redlock-2:6379
  - redis://:${REDIS_PASSWORD}@redlock-3:6379
  - redis://:${REDIS_PASSWORD}@redlock-4:6379
  - redis://:${REDIS_PASSWORD}@redlock-5:6379

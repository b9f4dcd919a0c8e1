# The routes of scripts/run, which also starts the upstream they lead to. Not for production.
spring.cloud.gateway.server.webflux.routes:
  - id: hello
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/hello
    filters:
      - RateLimit=5/min

  # A paid API. scripts/run creates its customers through the admin API.
  - id: orders
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/orders
    filters:
      - Authenticate
      - name: RateLimit
        args:
          limits: 10/min, 1000/month fixed-window
          plans:
            pro: 300/min, 1000000/month fixed-window
            enterprise: 100/s
          refund: 5xx
      - SetPath=/demo/hello

  - id: usage
    uri: no://op
    predicates:
      - Path=/demo/usage
    filters:
      - Authenticate
      - ShowUsage=orders, llm

  # flash-sale.yml explains this one.
  - id: sale
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/sale/{item}
    filters:
      - name: Lock
        args:
          key: path:item
          methods: POST
          wait: 30s

  - id: pay
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/pay
    filters:
      - Idempotency=required

  - id: news
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/news
    filters:
      - SharedCache=1min

  # A login by SMS. The demo prints the message, where a real upstream would send it.
  - id: code
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/code
    filters:
      - name: IssueCode
        args:
          name: login
          to: body:/phone

  - id: login
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/login
    filters:
      - name: RequireCode
        args:
          name: login
          to: body:/phone
          code: body:/code

  # The demo's upstream is also a mock LLM provider. Each call uses 25 tokens.
  - id: llm
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/v1/**,/v1beta/**
    filters:
      - Authenticate=optional
      - name: RateLimit
        args:
          limits: 2000/day fixed-window
          plans:
            pro: 200000/day fixed-window
          cost: llm-tokens

# A flash sale. The demo's shop reads an item's stock, pauses, and writes it back, so buyers who
# come together are sold the same one. Lock lets them in one at a time, over all gateways.
spring.cloud.gateway.server.webflux.routes:
  - id: sale
    uri: http://127.0.0.1:8070
    predicates:
      - Path=/demo/sale/{item}
    filters:
      # Also sends X-Fencing-Token. The shop answers 409 to a write whose token is below the
      # highest that it has seen, which stops a holder that was paused past its lease.
      - name: Lock
        args:
          key: path:item # a lock for each item
          methods: POST # looking at the stock takes no lock
          wait: 30s # the last of the crowd waits for all the others; after this, 423

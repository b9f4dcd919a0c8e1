# The middleware sluice@file. Put this file in the directory of your file provider.
http:
  routers:
    ask-or-admit:
      entryPoints: [ask-or-admit]
      rule: PathPrefix(`/`)
      service: sluice-or-admit

  middlewares:
    sluice:
      chain:
        middlewares: [prepare-question, ask-sluice]
    prepare-question:
      headers:
        customRequestHeaders:
          # For a longer wait or leaky bucket's delay, raise this and responseHeaderTimeout.
          X-Max-Wait-Ms: "1800"
          X-Forwarded-Content-Length: ""
          X-Original-Method: ""
          X-Original-URI: ""
          X-Sluice-User: ""
          # Some servers read an underscore as a dash.
          X_Sluice_User: ""
          X_Sluice-User: ""
          X-Sluice_User: ""
    ask-sluice:
      forwardAuth:
        trustForwardHeader: false
        authResponseHeaders: [X-Sluice-User, X-Request-Id]
        maxResponseBodySize: 65536
        # If Sluice is down, or silent for 30 s, the client gets 500.
        # To let requests through instead, change the next line to: address: http://127.0.0.1:8001/_sluice/decide
        address: http://127.0.0.1:8080/_sluice/decide

  services:
    # forwardAuth has neither a timeout to set nor a fallback. A service has both (Traefik 3.7).
    sluice-or-admit:
      failover:
        service: sluice
        fallback: ping@internal # answers 200
        errors:
          status: ["502", "504"]
    sluice:
      loadBalancer:
        serversTransport: sluice
        servers:
          - url: http://127.0.0.1:8080

  serversTransports:
    sluice:
      forwardingTimeouts:
        dialTimeout: 1s
        responseHeaderTimeout: 2s

# Traefik on port 8000 asks Sluice (8080) about each request for your service (9000).
# See docs/decide.md. This file is both the static and the dynamic configuration.
global:
  checkNewVersion: false
  sendAnonymousUsage: false

entryPoints:
  web:
    address: 127.0.0.1:8000
  # Only for letting requests through: see the middleware ask-sluice.
  ask-or-admit:
    address: 127.0.0.1:8001
    forwardedHeaders:
      trustedIPs: [127.0.0.1]
      notAppendXForwardedFor: true

ping:
  manualRouting: true

providers:
  file:
    filename: traefik.yml

http:
  routers:
    service:
      entryPoints: [web]
      rule: PathPrefix(`/`)
      middlewares: [strip-forged, ask-sluice]
      service: service
    ask-or-admit:
      entryPoints: [ask-or-admit]
      rule: PathPrefix(`/`)
      service: sluice-or-admit

  middlewares:
    strip-forged:
      headers:
        customRequestHeaders:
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
    service:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:9000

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
        responseHeaderTimeout: 2s # keep it above any wait or leaky bucket's delay

# Traefik on port 8000 asks Sluice (8080) about each request for your service (9000).
# For your own setup, copy traefik/sluice.yml and the two numbered parts. See docs/decide.md.
global:
  checkNewVersion: false
  sendAnonymousUsage: false

providers:
  file:
    directory: traefik

entryPoints:
  web:
    address: 127.0.0.1:8000
    asDefault: true
    # 1. On the entry point, it runs before any router's middleware changes the path. To ask for
    # some routers only, list it first among their middlewares instead.
    http:
      middlewares: [sluice@file]

  # 2. This entry point and ping serve for letting requests through: see traefik/sluice.yml.
  # Give your own entry points asDefault, or a router that names none listens here too.
  ask-or-admit:
    address: 127.0.0.1:8001
    forwardedHeaders:
      trustedIPs: [127.0.0.1]
      notAppendXForwardedFor: true

ping:
  manualRouting: true

# Your routers need no change.
http:
  routers:
    service:
      entryPoints: [web]
      rule: PathPrefix(`/`)
      service: service

  services:
    service:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:9000

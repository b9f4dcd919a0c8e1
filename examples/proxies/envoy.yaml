# Envoy on port 8000 asks Sluice (8080) about each request for your service (9000).
# See docs/decide.md. This file follows Envoy's API reference, and has not been run.
static_resources:
  listeners:
    - address:
        socket_address: {address: 127.0.0.1, port_value: 8000}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: web
                # Adds the client's address to X-Forwarded-For, and overwrites X-Forwarded-Proto.
                use_remote_address: true
                common_http_protocol_options:
                  # Some servers read X_Sluice_User as X-Sluice-User.
                  headers_with_underscores_action: DROP_HEADER
                upgrade_configs:
                  - upgrade_type: websocket
                route_config:
                  virtual_hosts:
                    - name: service
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          route: {cluster: service}
                http_filters:
                  # Without this, the client's own would pass whenever Sluice does not answer.
                  - name: envoy.filters.http.header_mutation
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      mutations:
                        request_mutations:
                          - remove: x-sluice-user
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      # Sluice is down or slow, or answers 5xx.
                      # To let requests through instead, change the next line to: failure_mode_allow: true
                      failure_mode_allow: false
                      status_on_error: {code: ServiceUnavailable}
                      # Sluice gets these, Host and Authorization. Add each header that your routes
                      # read, but no X-Original-* and no other X-Forwarded-*.
                      allowed_headers:
                        patterns:
                          - exact: cookie
                          - exact: x-api-key
                          - exact: x-goog-api-key
                          - exact: x-forwarded-for
                          - exact: x-forwarded-proto
                          - exact: x-request-id
                      http_service:
                        server_uri:
                          uri: http://127.0.0.1:8080
                          cluster: sluice
                          timeout: 2s
                        path_prefix: /_sluice/decide
                        authorization_request:
                          # For a longer wait or leaky bucket's delay, raise this and the timeout.
                          headers_to_add:
                            - {key: x-max-wait-ms, value: "1800"}
                        # A refusal reaches the client with all its headers and its body.
                        authorization_response:
                          allowed_upstream_headers:
                            patterns:
                              - exact: x-sluice-user
                          allowed_client_headers_on_success:
                            patterns:
                              - prefix: ratelimit
                              - prefix: x-ratelimit-
                              - exact: access-control-expose-headers
                              - exact: x-request-id
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: sluice
      connect_timeout: 1s
      load_assignment:
        cluster_name: sluice
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8080}
    - name: service
      load_assignment:
        cluster_name: service
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 9000}

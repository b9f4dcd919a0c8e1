# Two gateways, a Redis Cluster of six nodes and the demo upstream. docs/deployment.md explains it.
#
#   for name in SLUICE_SECRET SLUICE_ADMIN_TOKEN REDIS_PASSWORD GRAFANA_PASSWORD; do
#     echo "$name=$(openssl rand -hex 24)"
#   done >.env
#   docker compose up --build
#
# For more, add COMPOSE_PROFILES=redlock,monitoring to .env.

x-redis-password: &redis-password ${REDIS_PASSWORD:?see the top of docker-compose.yml}

x-unprivileged: &unprivileged
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-gateway: &gateway
  <<: *unprivileged
  build: { context: ., target: gateway }
  environment:
    # Boot would read a config/*/application.yml whenever the jar is run in this folder.
    SPRING_CONFIG_NAME: gateway
    SPRING_PROFILES_ACTIVE: ${COMPOSE_PROFILES:-}
    SLUICE_SECRET: ${SLUICE_SECRET:?see the top of docker-compose.yml}
    SLUICE_ADMIN_TOKEN: ${SLUICE_ADMIN_TOKEN:?see the top of docker-compose.yml}
    REDIS_PASSWORD: *redis-password
  volumes: ["./config/gateway:/app/config:ro"]
  read_only: true
  tmpfs: ["/tmp:exec"] # Netty unpacks its native transport here
  mem_limit: 1g
  stop_grace_period: 35s # a gateway waits up to 25 s for its requests
  networks: [default, redis]
  depends_on:
    redis-cluster: { condition: service_completed_successfully }
    demo: { condition: service_started }

x-redis: &redis
  image: redis:7.4
  restart: unless-stopped
  environment:
    REDISCLI_AUTH: *redis-password
  healthcheck:
    test: [CMD-SHELL, redis-cli ping | grep -q PONG]
    interval: 2s
    retries: 30

x-cluster-node: &cluster-node
  <<: *redis
  command: [redis-server, /etc/redis/cluster.conf, --requirepass, *redis-password, --masterauth, *redis-password]

x-redlock-server: &redlock-server
  <<: *redis
  profiles: [redlock]
  command: [redis-server, /etc/redis/redlock.conf, --requirepass, *redis-password]
  networks: [redis]

x-redis-files: &redis-files ./config/redis:/etc/redis:ro

services:
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:8081:8081"]
  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:8090:8080", "127.0.0.1:8091:8081"]

  demo:
    <<: *unprivileged
    build: { context: ., target: demo }
    read_only: true
    mem_limit: 256m

  # Cluster nodes remember each other by address, so theirs are fixed.
  redis-1:
    <<: *cluster-node
    volumes: [*redis-files, "redis-1:/data"]
    networks: { redis: { ipv4_address: 172.29.70.11 } }
  redis-2:
    <<: *cluster-node
    volumes: [*redis-files, "redis-2:/data"]
    networks: { redis: { ipv4_address: 172.29.70.12 } }
  redis-3:
    <<: *cluster-node
    volumes: [*redis-files, "redis-3:/data"]
    networks: { redis: { ipv4_address: 172.29.70.13 } }
  redis-4:
    <<: *cluster-node
    volumes: [*redis-files, "redis-4:/data"]
    networks: { redis: { ipv4_address: 172.29.70.14 } }
  redis-5:
    <<: *cluster-node
    volumes: [*redis-files, "redis-5:/data"]
    networks: { redis: { ipv4_address: 172.29.70.15 } }
  redis-6:
    <<: *cluster-node
    volumes: [*redis-files, "redis-6:/data"]
    networks: { redis: { ipv4_address: 172.29.70.16 } }

  redis-cluster:
    image: redis:7.4
    command: [sh, /etc/redis/form-cluster.sh, "redis-1:6379", "redis-2:6379", "redis-3:6379", "redis-4:6379", "redis-5:6379", "redis-6:6379"]
    environment:
      REDISCLI_AUTH: *redis-password
    volumes: [*redis-files]
    networks: [redis]
    depends_on:
      redis-1: { condition: service_healthy }
      redis-2: { condition: service_healthy }
      redis-3: { condition: service_healthy }
      redis-4: { condition: service_healthy }
      redis-5: { condition: service_healthy }
      redis-6: { condition: service_healthy }

  redlock-1:
    <<: *redlock-server
    volumes: [*redis-files, "redlock-1:/data"]
  redlock-2:
    <<: *redlock-server
    volumes: [*redis-files, "redlock-2:/data"]
  redlock-3:
    <<: *redlock-server
    volumes: [*redis-files, "redlock-3:/data"]
  redlock-4:
    <<: *redlock-server
    volumes: [*redis-files, "redlock-4:/data"]
  redlock-5:
    <<: *redlock-server
    volumes: [*redis-files, "redlock-5:/data"]

  prometheus:
    <<: *unprivileged
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes: ["./config/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
  grafana:
    <<: *unprivileged
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see the top of docker-compose.yml}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sluice.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./config/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./config/grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

networks:
  default:
  redis:
    internal: true
    ipam:
      config:
        - { subnet: 172.29.70.0/24, ip_range: 172.29.70.128/25 }

volumes:
  redis-1:
  redis-2:
  redis-3:
  redis-4:
  redis-5:
  redis-6:
  redlock-1:
  redlock-2:
  redlock-3:
  redlock-4:
  redlock-5:
  prometheus:

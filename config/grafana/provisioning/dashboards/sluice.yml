apiVersion: 1
providers:
  - name: Sluice
    type: file
    options:
      path: /etc/grafana/dashboards

# A Prometheus for one Collector on the same machine:
#
#   prometheus --config.file=deploy/prometheus/prometheus.yml --web.listen-address=127.0.0.1:9090
global:
  scrape_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  # The Collector's own metrics, which include the processor's. The rules read only these.
  - job_name: otelcol
    static_configs:
      - targets: ["127.0.0.1:8888"]

  # What the MCP servers send by OTLP, such as the middleware's counters.
  - job_name: mcp-servers
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:8889"]

# No metrics pages; no traffic does not.
rule_files: [../rules.yml]
evaluation_interval: 1m

tests:
  - name: the Collector goes away and comes back
    interval: 1m
    input_series:
      - series: otelcol_processor_mcp_safety_info
        values: 1x9 stale _x19 1x5
    alert_rule_test:
      - {eval_time: 14m, alertname: MCPSafetyMetricsAbsent, exp_alerts: []}
      - eval_time: 15m
        alertname: MCPSafetyMetricsAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Collector reports mcp_safety metrics, so no other safety alert can fire
              action: >-
                Check that the Collector runs, that mcp_safety is in its traces pipeline, and that its own
                metrics reach Prometheus. If the query finds new spans, only the metrics are lost.
              trace_query: '{ span.mcp.safety_check.source != nil }'
      - {eval_time: 30m, alertname: MCPSafetyMetricsAbsent, exp_alerts: []}

  - name: an idle Collector
    interval: 1m
    input_series:
      - &collector
        series: otelcol_processor_mcp_safety_info
        values: 1x720
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyMetricsAbsent", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

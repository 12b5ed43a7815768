# A steady service that stops sending spans warns; an occasional one does not.
rule_files: [../rules.yml]
evaluation_interval: 1m

tests:
  - name: spans stop for three hours
    interval: 1m
    input_series:
      - &collector
        series: otelcol_processor_mcp_safety_info
        values: 1x720
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+10x89 890x179 900+10x5
    alert_rule_test:
      - {eval_time: 118m, alertname: MCPSafetyServiceSilent, exp_alerts: []}
      - eval_time: 120m
        alertname: MCPSafetyServiceSilent
        exp_alerts:
          - exp_labels: {severity: warning, service: wiki}
            exp_annotations:
              summary: '"wiki" was checked steadily and now sends no tool spans'
              action: >-
                If the service still takes calls, check its OTLP endpoint, sampler and service.name.
                If it was retired, silence this alert for a day.
              trace_query: '{ resource.service.name = "wiki" }'
      - {eval_time: 270m, alertname: MCPSafetyServiceSilent, exp_alerts: []}
    promql_expr_test:
      - expr: count by (service) (ALERTS{alertname="MCPSafetyServiceSilent", alertstate="firing"})
        eval_time: 269m
        exp_samples:
          - {labels: '{service="wiki"}', value: 1}

  - name: three calls an hour, then none
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 1x19 2x19 3x19 4x19 5x19 6x120
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyServiceSilent", alertstate="firing"}[220m])
        eval_time: 220m
        exp_samples: []

  - name: spans that lost their text are left to MCPSafetyTextLost
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+10x89 890x90
      - series: otelcol_processor_mcp_safety_skipped{service="wiki"}
        values: _x90 10+10x90
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyServiceSilent", alertstate="firing"}[180m])
        eval_time: 180m
        exp_samples: []

  - name: a dead Collector is left to MCPSafetyMetricsAbsent
    interval: 1m
    input_series:
      - series: otelcol_processor_mcp_safety_info
        values: 1x89 stale
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+10x89 stale
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyServiceSilent", alertstate="firing"}[180m])
        eval_time: 180m
        exp_samples: []

# A service that had text to check and lost it warns; one that never had any does not.
rule_files: [../rules.yml]
evaluation_interval: 1m

tests:
  - name: a release turns recording off, and the next turns it on
    interval: 1m
    input_series:
      - &collector
        series: otelcol_processor_mcp_safety_info
        values: 1x720
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+10x119 1190x59 1200+10x20
      - series: otelcol_processor_mcp_safety_skipped{service="wiki"}
        values: _x120 10+10x59 600x20
    alert_rule_test:
      - {eval_time: 140m, alertname: MCPSafetyTextLost, exp_alerts: []}
      - eval_time: 165m
        alertname: MCPSafetyTextLost
        exp_alerts:
          - exp_labels: {severity: warning, service: wiki}
            exp_annotations:
              summary: Tool spans of "wiki" no longer carry text to check
              action: >-
                Look for a release that turned off argument and result recording or removed the middleware,
                and for a processor that strips attributes ahead of mcp_safety.
              trace_query: '{ resource.service.name = "wiki" && span.mcp.safety_check.skipped = "no_content" }'
      - {eval_time: 185m, alertname: MCPSafetyTextLost, exp_alerts: []}

  - name: the same at three calls an hour
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 1x19 2x19 3x19 4x19 5x19 6x19 7x19 8x19 9x19 10x19 11x19 12x480
      - series: otelcol_processor_mcp_safety_skipped{service="wiki"}
        values: _x240 1x19 2x19 3x19 4x19 5x19 6x19 7x19 8x19 9x19 10x19 11x19 12x19 13x19 14x19 15x19 16x19 17x19 18x19 19x19 20x19
    alert_rule_test:
      - {eval_time: 300m, alertname: MCPSafetyTextLost, exp_alerts: []}
    promql_expr_test:
      - expr: count by (service) (ALERTS{alertname="MCPSafetyTextLost", alertstate="firing"})
        eval_time: 600m
        exp_samples:
          - {labels: '{service="wiki"}', value: 1}

  - name: a service that never had text
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_skipped{service="wiki"}
        values: 0+100x120
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyTextLost", alertstate="firing"}[120m])
        eval_time: 120m
        exp_samples: []

  - name: a service whose spans have text half the time
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+50x120
      - series: otelcol_processor_mcp_safety_skipped{service="wiki"}
        values: 0+50x120
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyTextLost", alertstate="firing"}[120m])
        eval_time: 120m
        exp_samples: []

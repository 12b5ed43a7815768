# A burst on one tool pages; a tool's usual rate does not.
rule_files: [../rules.yml]
evaluation_interval: 1m

tests:
  - name: a tool's first flags ever, within one scrape
    interval: 1m
    input_series:
      - &collector
        series: otelcol_processor_mcp_safety_info
        values: 1x720
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="false"}
        values: 0+10x90
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="true"}
        values: _x60 20x30
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="search", flagged="false"}
        values: 0+9850x90
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="search", flagged="true"}
        values: 0+150x90
    alert_rule_test:
      - {eval_time: 59m, alertname: MCPSafetyFlagBurst, exp_alerts: []}
      - eval_time: 60m
        alertname: MCPSafetyFlagBurst
        exp_alerts:
          - exp_labels: {severity: critical, service: wiki, tool: fetch}
            exp_annotations:
              summary: Tool "fetch" of "wiki" is flagged far more often than usual
              action: >-
                Read evidence and blocked on the spans. If it is an attack, cut off the caller or the source
                and review what ran unblocked. If the text is harmless, add a narrow exception.
              trace_query: '{ resource.service.name = "wiki" && span.mcp.safety_check.flagged = true }'
      - {eval_time: 71m, alertname: MCPSafetyFlagBurst, exp_alerts: []}

  - name: a tool never seen before, twice
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="true"}
        values: _x10 10x59 20x10
    alert_rule_test:
      - {eval_time: 30m, alertname: MCPSafetyFlagBurst, exp_alerts: []}
    promql_expr_test:
      - expr: count by (service, tool) (ALERTS{alertname="MCPSafetyFlagBurst", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{service="wiki", tool="fetch"}', value: 1}
      - expr: count by (service, tool) (ALERTS{alertname="MCPSafetyFlagBurst", alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{service="wiki", tool="fetch"}', value: 1}

  - name: a steady 1.5%, from the first minute
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="false"}
        values: 0+985x180
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="true"}
        values: 0+15x180
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyFlagBurst", alertstate="firing"}[180m])
        eval_time: 180m
        exp_samples: []

  - name: a rise from 1.5% to 15%
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="false"}
        values: 0+985x119 118065+850x20
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="true"}
        values: 0+15x119 1935+150x20
    alert_rule_test:
      - {eval_time: 119m, alertname: MCPSafetyFlagBurst, exp_alerts: []}
    promql_expr_test:
      - expr: count by (service, tool) (ALERTS{alertname="MCPSafetyFlagBurst", alertstate="firing"})
        eval_time: 125m
        exp_samples:
          - {labels: '{service="wiki", tool="fetch"}', value: 1}

  - name: a tool whose usual rate is 15%
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="false"}
        values: 0+850x180
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="true"}
        values: 0+150x180
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyFlagBurst", alertstate="firing"}[160m])
        eval_time: 180m
        exp_samples: []

  - name: a few flags on a quiet tool
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_tool_checks{service="wiki", tool="fetch", flagged="true"}
        values: _x10 1 2 3 4x30
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyFlagBurst", alertstate="firing"}[40m])
        eval_time: 40m
        exp_samples: []

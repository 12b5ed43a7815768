# Sustained failure pages, at any rate of calls; a failure or a blip does not.
rule_files: [../rules.yml]
evaluation_interval: 1m

tests:
  - name: an outage with a service's first failures fires, then clears
    interval: 1m
    input_series:
      - &collector
        series: otelcol_processor_mcp_safety_info
        values: 1x720
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+100x59 5900x19 6000+100x30
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: _x60 100+100x19 2000x30
    alert_rule_test:
      - {eval_time: 67m, alertname: MCPSafetyChecksFailing, exp_alerts: []}
      - eval_time: 68m
        alertname: MCPSafetyChecksFailing
        exp_alerts:
          - exp_labels: {severity: critical, service: wiki, failed_by: middleware/sedata}
            exp_annotations:
              summary: Safety checks of "wiki" keep failing at middleware/sedata
              action: >-
                Tool calls are going through without a full check. Read error_type on the spans,
                then restore the checker, its key or its quota.
              trace_query: '{ resource.service.name = "wiki" && span.mcp.safety_check.success = false }'
      - {eval_time: 85m, alertname: MCPSafetyChecksFailing, exp_alerts: []}
      - {eval_time: 110m, alertname: MCPSafetyChecksFailing, exp_alerts: []}

  - name: a new service that has only ever failed, at the processor
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="collector/tei", error_type="timeout"}
        values: _x10 1+1x20
    promql_expr_test:
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 18m
        exp_samples:
          - {labels: '{service="wiki", failed_by="collector/tei"}', value: 1}

  - name: a tenth of the checks failing is not hidden by a busier service
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+90x60
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: 0+10x60
      - series: otelcol_processor_mcp_safety_checks{service="search", outcome="clean"}
        values: 0+100000x60
    promql_expr_test:
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{service="wiki", failed_by="middleware/sedata"}', value: 1}

  - name: three calls an hour, failing from minute 120 until a success at 220
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 1x19 2x19 3x19 4x19 5x19 6x119 7x20
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: _x120 1x19 2x19 3x19 4x19 5x40
    alert_rule_test:
      - {eval_time: 159m, alertname: MCPSafetyChecksFailing, exp_alerts: []}
      - {eval_time: 220m, alertname: MCPSafetyChecksFailing, exp_alerts: []}
    promql_expr_test:
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 166m
        exp_samples:
          - {labels: '{service="wiki", failed_by="middleware/sedata"}', value: 1}
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 219m
        exp_samples:
          - {labels: '{service="wiki", failed_by="middleware/sedata"}', value: 1}

  - name: one failure, which is the only call ever
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: _x10 1x180
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"}[190m])
        eval_time: 190m
        exp_samples: []

  - name: many failures within three minutes
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+100x60
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: _x20 500 1000 1500x40
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: a steady 1% of failures
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0+99x180
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: 0+1x180
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"}[180m])
        eval_time: 180m
        exp_samples: []

  - name: one more failure after an outage has cleared
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0x30 100+100x60
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: 0+100x30 3000x19 3001x40
    promql_expr_test:
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{service="wiki", failed_by="middleware/sedata"}', value: 1}
      - expr: count_over_time(ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"}[50m])
        eval_time: 90m
        exp_samples: []

  - name: too_large and gate decisions are left out
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/local", error_type="too_large"}
        values: 0+50x60
      - series: otelcol_processor_mcp_safety_gate_decisions{service="wiki", action="defer"}
        values: 0+50x60
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: a restart, which takes the failed series away, does not keep it firing
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0x20 stale 100+100x20
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout"}
        values: 0+100x20 stale
    alert_rule_test:
      - {eval_time: 26m, alertname: MCPSafetyChecksFailing, exp_alerts: []}
    promql_expr_test:
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{service="wiki", failed_by="middleware/sedata"}', value: 1}

  - name: replicas add up
    interval: 1m
    input_series:
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout", instance="a"}
        values: _x5 1x30
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout", instance="b"}
        values: _x6 1x30
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="failed", failed_by="middleware/sedata", error_type="timeout", instance="c"}
        values: _x7 1x30
      - series: otelcol_processor_mcp_safety_info{instance="a"}
        values: 1x40
      - series: otelcol_processor_mcp_safety_info{instance="b"}
        values: 1x40
      - series: otelcol_processor_mcp_safety_info{instance="c"}
        values: 1x40
    promql_expr_test:
      - expr: count by (service, failed_by) (ALERTS{alertname="MCPSafetyChecksFailing", alertstate="firing"})
        eval_time: 13m
        exp_samples:
          - {labels: '{service="wiki", failed_by="middleware/sedata"}', value: 1}

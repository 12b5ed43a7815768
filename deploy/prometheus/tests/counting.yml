# Every event is counted once, whatever happens to the series.
rule_files: [../rules.yml]
evaluation_interval: 1m

tests:
  - name: a series born at 7
    interval: 1m
    input_series:
      - &collector
        series: otelcol_processor_mcp_safety_info
        values: 1x720
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: _x5 7 9 9
    promql_expr_test:
      - expr: sum(sum_over_time(mcp_safety:events:count1m[1h]))
        eval_time: 7m
        exp_samples: [{value: 9}]

  - name: a counter reset
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0 10 20 3 5
    promql_expr_test:
      - expr: sum(sum_over_time(mcp_safety:events:count1m[1h]))
        eval_time: 4m
        exp_samples: [{value: 25}]

  - name: failed scrapes
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 0 10 20 stale _x10 30 31
    promql_expr_test:
      - expr: sum(sum_over_time(mcp_safety:events:count1m[1h]))
        eval_time: 15m
        exp_samples: [{value: 31}]

  - name: counts from before the first scrape of a new Collector
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_process_uptime
        values: 20+60x2
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 4 5 6
    promql_expr_test:
      - expr: sum(sum_over_time(mcp_safety:events:count1m[1h]))
        eval_time: 2m
        exp_samples: [{value: 6}]

  - name: not the history of a Collector that is new only to this Prometheus
    interval: 1m
    input_series:
      - *collector
      - series: otelcol_process_uptime
        values: 86400+60x2
      - series: otelcol_processor_mcp_safety_checks{service="wiki", outcome="clean"}
        values: 5000 5001 5002
    promql_expr_test:
      - expr: sum(sum_over_time(mcp_safety:events:count1m[1h]))
        eval_time: 2m
        exp_samples: [{value: 2}]

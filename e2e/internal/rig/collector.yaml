# The base configuration of a Collector in the demo and the tests.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC_LISTEN}
      http:
        endpoint: ${env:OTLP_HTTP_LISTEN}

processors:
  mcp_safety: {}

exporters:
  file:
    path: ${env:SPANS_FILE}
    flush_interval: 50ms
    append: true
  prometheus:
    endpoint: ${env:MIDDLEWARE_METRICS_LISTEN}

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [mcp_safety]
      exporters: [file]
    metrics:
      receivers: [otlp]
      exporters: [prometheus]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: 127.0.0.1
                port: ${env:METRICS_PORT}
                without_type_suffix: true
                without_units: true
                without_scope_info: true

# Takes OTLP and writes each request to Kafka as one message. It holds nothing in memory: a sender
# gets its answer only once the brokers have the spans.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC_LISTEN:-127.0.0.1:4317}
      http:
        endpoint: ${env:OTLP_HTTP_LISTEN:-127.0.0.1:4318}

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:MEMORY_LIMIT_MIB:-1024}

exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-127.0.0.1:9092}"]
    traces:
      topic: ${env:KAFKA_TOPIC:-otlp_spans}
    producer:
      required_acks: all
      compression: zstd
      # Above the 20 MiB that the receiver takes. Give the topic the same max.message.bytes.
      max_message_bytes: 22000000
    sending_queue:
      enabled: false
    # The sender retries.
    retry_on_failure:
      enabled: false

extensions:
  health_check:
    endpoint: ${env:HEALTH_LISTEN:-127.0.0.1:13134}

service:
  extensions: [health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [kafka]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:METRICS_HOST:-127.0.0.1}
                port: ${env:METRICS_PORT:-8887}
                without_scope_info: true
                without_type_suffix: true
                without_units: true

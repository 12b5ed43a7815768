package telemetry

import (
	"context"
	"net/http"
	"os"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdoutmetric"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
)

// target is where one signal goes.
type target struct {
	via        Exporter
	url        string
	credential *credential
}

func (c *Config) target(s signal, disabled bool, credential *credential) (t target, err error) {
	t.credential = credential
	if t.via, err = c.exporter(s, disabled); t.via == OTLPHTTP || t.via == OTLPGRPC {
		t.url, err = c.endpoint(s, t.via)
	}
	return t, err
}

func (t target) spans(ctx context.Context) (sdktrace.SpanExporter, error) {
	switch t.via {
	case OTLPHTTP:
		return otlptracehttp.New(ctx, httpOptions(t, otlptracehttp.WithEndpointURL, otlptracehttp.WithHTTPClient)...)
	case OTLPGRPC:
		return otlptracegrpc.New(ctx, grpcOptions(t, otlptracegrpc.WithEndpointURL, otlptracegrpc.WithDialOption)...)
	}
	return stdouttrace.New(stdouttrace.WithWriter(os.Stderr))
}

func (t target) metrics(ctx context.Context) (sdkmetric.Exporter, error) {
	switch t.via {
	case OTLPHTTP:
		return otlpmetrichttp.New(ctx, httpOptions(t, otlpmetrichttp.WithEndpointURL, otlpmetrichttp.WithHTTPClient)...)
	case OTLPGRPC:
		return otlpmetricgrpc.New(ctx, grpcOptions(t, otlpmetricgrpc.WithEndpointURL, otlpmetricgrpc.WithDialOption)...)
	}
	return stdoutmetric.New(stdoutmetric.WithWriter(os.Stderr))
}

func httpOptions[O any](t target, withURL func(string) O, withClient func(*http.Client) O) []O {
	return options(t, withURL, func() O { return withClient(t.credential.client()) })
}

func grpcOptions[O any](t target, withURL func(string) O, withDial func(...grpc.DialOption) O) []O {
	return options(t, withURL, func() O { return withDial(grpc.WithPerRPCCredentials(t.credential)) })
}

// options serves the four OTLP exporters, each of which has its own type of option.
func options[O any](t target, withURL func(string) O, withCredential func() O) (opts []O) {
	if t.url != "" {
		opts = append(opts, withURL(t.url))
	}
	if t.credential != nil {
		opts = append(opts, withCredential())
	}
	return opts
}

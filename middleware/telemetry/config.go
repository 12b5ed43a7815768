package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"
)

// Exporter is a way to export.
type Exporter string

// The exporters.
const (
	// OTLPHTTP is OTLP over HTTP, as protobuf.
	OTLPHTTP Exporter = "otlp-http"
	// OTLPGRPC is OTLP over gRPC.
	OTLPGRPC Exporter = "otlp-grpc"
	// Console writes JSON to standard error, since standard output can be the protocol.
	Console Exporter = "console"

	none Exporter = ""
)

// Config says where telemetry goes. A zero field leaves the matter to the
// standard OTEL_* variables, so the zero Config is a complete one.
type Config struct {
	// ServiceName and ServiceVersion describe the process. Unlike the other
	// fields they yield to the environment, so that an operator can rename it.
	ServiceName, ServiceVersion string

	// Exporter is the way to export. Without a variable it is OTLPHTTP.
	Exporter Exporter
	// Endpoint is the Collector's http or https URL, with or without a final /v1.
	// Without a variable it is port 4318 of localhost, or 4317 for gRPC, and plain text.
	Endpoint string

	// At most one of the three kinds of credential may be set. BearerToken is sent
	// as Authorization, APIKey as x-api-key, and Username with Password as basic
	// authentication.
	BearerToken, APIKey, Username, Password string

	// SamplingRate is the share of new traces to keep, up to 1. A caller's
	// decision is followed. Without a variable, zero keeps all.
	SamplingRate float64
	// MetricInterval is the time between exports of metrics. Without a variable, zero means 5 s.
	MetricInterval time.Duration
	// DisableTracing and DisableMetrics leave that signal's global provider as it is.
	DisableTracing, DisableMetrics bool
}

func (c *Config) validate() error {
	kinds := 0
	for _, credential := range []string{c.BearerToken, c.APIKey, c.Username + c.Password} {
		if credential != "" {
			kinds++
		}
	}
	switch {
	case c.Exporter != none && c.Exporter != OTLPHTTP && c.Exporter != OTLPGRPC && c.Exporter != Console:
		return fmt.Errorf("unknown Exporter %q: use otlp-http, otlp-grpc or console", c.Exporter)
	case kinds > 1:
		return errors.New("set only one of BearerToken, APIKey, and Username with Password")
	case !(c.SamplingRate >= 0 && c.SamplingRate <= 1):
		return errors.New("SamplingRate must be between 0 and 1")
	case c.MetricInterval < 0:
		return errors.New("MetricInterval must not be negative")
	}
	return nil
}

// signal is "traces" or "metrics".
type signal string

func (s signal) env(format string) string {
	return env(fmt.Sprintf(format, strings.ToUpper(string(s))))
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// exporter returns how the signal is exported, which may be not at all.
func (c *Config) exporter(s signal, disabled bool) (Exporter, error) {
	if disabled || strings.EqualFold(env("OTEL_SDK_DISABLED"), "true") {
		return none, nil
	}
	if c.Exporter != none {
		return c.Exporter, nil
	}
	switch name := strings.ToLower(s.env("OTEL_%s_EXPORTER")); name {
	case "none":
		return none, nil
	case "console":
		return Console, nil
	case "", "otlp":
	default:
		return none, fmt.Errorf("OTEL_%s_EXPORTER is %q: use otlp, console or none", strings.ToUpper(string(s)), name)
	}
	switch protocol := strings.ToLower(cmp.Or(s.env("OTEL_EXPORTER_OTLP_%s_PROTOCOL"), env("OTEL_EXPORTER_OTLP_PROTOCOL"))); protocol {
	case "", "http/protobuf":
		return OTLPHTTP, nil
	case "grpc":
		return OTLPGRPC, nil
	default:
		return none, fmt.Errorf("the OTLP protocol for %s is %q: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or grpc", s, protocol)
	}
}

// endpoint returns the signal's URL, or "" where the exporter is to read it from
// the environment.
func (c *Config) endpoint(s signal, via Exporter) (string, error) {
	endpoint := strings.TrimSpace(c.Endpoint)
	switch {
	case endpoint != "":
	case s.env("OTEL_EXPORTER_OTLP_%s_ENDPOINT") != "" || env("OTEL_EXPORTER_OTLP_ENDPOINT") != "":
		return "", nil
	case via == OTLPGRPC: // the specification's defaults; otel-go's own are TLS
		endpoint = "http://localhost:4317"
	default:
		endpoint = "http://localhost:4318"
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		// The value is not shown, since it may hold a password.
		return "", errors.New("the Endpoint must be an http or https URL without a user or query, such as http://localhost:4318")
	}
	if via == OTLPGRPC {
		u.Path = ""
	} else {
		u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") + "/v1/" + string(s)
	}
	return u.String(), nil
}

package rig

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the base configuration
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

//go:embed collector.yaml
var baseConfig []byte

const readyLine = "Everything is ready."

// Config says how to run a Collector. The zero value runs bin/otelcol-mcpsafety
// with collector.yaml: OTLP in, `mcp_safety: {}`, a file out.
//
// Any configuration can read these variables, which are those of deploy/:
// OTLP_GRPC_LISTEN, OTLP_HTTP_LISTEN, HEALTH_LISTEN, MIDDLEWARE_METRICS_LISTEN
// (each a free loopback host:port), METRICS_PORT and SPANS_FILE.
type Config struct {
	// Binary is another Collector to run.
	Binary string
	// Base is the path of a configuration to use in place of collector.yaml.
	Base string
	// Overlay is YAML laid over the base: maps merge, lists are replaced. Leave
	// the log level at info, since readiness is read from the log.
	Overlay string
	// Env holds more KEY=value variables.
	Env []string
}

// Collector is a running Collector. Its addresses are host:port.
type Collector struct {
	*Process
	GRPC, HTTP, Health string
	// MetricsAddr serves the Collector's own metrics, MiddlewareMetricsAddr
	// those that it was sent, if the configuration has that exporter.
	MetricsAddr, MiddlewareMetricsAddr string
	// SpansFile is where the file exporter writes.
	SpansFile string

	overlayFile string
}

// StartCollector starts a Collector that keeps its files in dir, and waits
// until it is ready.
func StartCollector(ctx context.Context, dir string, cfg Config) (c *Collector, err error) {
	c = &Collector{SpansFile: filepath.Join(dir, "spans.jsonl"), overlayFile: filepath.Join(dir, "overlay.yaml")}
	if cfg.Binary == "" {
		if cfg.Binary, err = Bin("otelcol-mcpsafety"); err != nil {
			return nil, err
		}
	}
	if cfg.Base == "" {
		cfg.Base = filepath.Join(dir, "base.yaml")
		if err = os.WriteFile(cfg.Base, baseConfig, 0o600); err != nil {
			return nil, err
		}
	}
	if err = c.writeOverlay(cfg.Overlay); err != nil {
		return nil, err
	}
	env, err := c.takePorts()
	if err != nil {
		return nil, err
	}
	cmd := Command(append(env, cfg.Env...), cfg.Binary, "--config", cfg.Base, "--config", c.overlayFile)
	cmd.Dir = dir
	if c.Process, err = Start(cmd); err != nil {
		return nil, err
	}
	if err = c.awaitReady(ctx, 1); err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

// takePorts fills in the addresses and returns the variables that name them.
func (c *Collector) takePorts() (env []string, err error) {
	for _, addr := range []*string{&c.GRPC, &c.HTTP, &c.Health, &c.MetricsAddr, &c.MiddlewareMetricsAddr} {
		if *addr, err = FreeAddr(); err != nil {
			return nil, err
		}
	}
	_, metricsPort, err := net.SplitHostPort(c.MetricsAddr)
	return []string{
		"OTLP_GRPC_LISTEN=" + c.GRPC,
		"OTLP_HTTP_LISTEN=" + c.HTTP,
		"HEALTH_LISTEN=" + c.Health,
		"MIDDLEWARE_METRICS_LISTEN=" + c.MiddlewareMetricsAddr,
		"METRICS_HOST=127.0.0.1",
		"METRICS_PORT=" + metricsPort,
		"SPANS_FILE=" + c.SpansFile,
	}, err
}

func (c *Collector) writeOverlay(yaml string) error {
	return os.WriteFile(c.overlayFile, []byte(cmp.Or(yaml, "{}")), 0o600)
}

func (c *Collector) starts() int { return strings.Count(c.Output(), readyLine) }

func (c *Collector) awaitReady(ctx context.Context, starts int) error {
	return c.Await(ctx, "it was ready", func() bool { return c.starts() >= starts })
}

// Reload replaces the overlay, sends SIGHUP and waits until the Collector is
// ready again.
func (c *Collector) Reload(ctx context.Context, overlay string) error {
	next := c.starts() + 1
	if err := c.writeOverlay(overlay); err != nil {
		return err
	}
	if err := c.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	return c.awaitReady(ctx, next)
}

// OTLPEnv returns the standard variables that send an SDK's telemetry here.
func (c *Collector) OTLPEnv() []string { return OTLPEnv(c.HTTP) }

// OTLPEnv returns the standard variables that send an SDK's telemetry to httpAddr.
func OTLPEnv(httpAddr string) []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + httpAddr, "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"}
}

// Post sends one OTLP/JSON request, such as a line of a capture.
func (c *Collector) Post(ctx context.Context, otlpJSON []byte) error {
	_, err := Fetch(ctx, http.MethodPost, "http://"+c.HTTP+"/v1/traces", otlpJSON)
	return err
}

// Fetch makes a request, with a JSON body if there is one, and returns the
// body of a 200 reply.
func Fetch(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, url, resp.Status, reply)
	}
	return reply, err
}

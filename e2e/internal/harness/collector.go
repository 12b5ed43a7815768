package harness

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

type (
	// Config says how to run a Collector. The zero value is OTLP in,
	// `mcp_safety: {}`, a file out; most tests set only Overlay.
	Config = rig.Config
	// Span is an exported span; Check("flagged") reads one of our attributes.
	Span = rig.Span
)

// Collector is a running Collector that ends with the test.
type Collector struct {
	*rig.Collector
	t testing.TB
}

// StartCollector starts a Collector on free loopback ports and waits until it is ready.
func StartCollector(t testing.TB, cfg Config) *Collector {
	t.Helper()
	c, err := rig.StartCollector(patient(t), t.TempDir(), cfg)
	require.NoError(t, err)
	endWithTest(t, c.Process)
	return &Collector{Collector: c, t: t}
}

// Post sends one OTLP/JSON request, such as a line of a capture.
func (c *Collector) Post(otlpJSON []byte) {
	c.t.Helper()
	require.NoError(c.t, c.Collector.Post(patient(c.t), otlpJSON))
}

// Send sends td over OTLP/HTTP.
func (c *Collector) Send(td ptrace.Traces) {
	c.t.Helper()
	body, err := new(ptrace.JSONMarshaler).MarshalTraces(td)
	require.NoError(c.t, err)
	c.Post(body)
}

// Spans waits until the file exporter has written at least n spans, and returns
// all that are there. For a final count, call Stop and then Spans(0).
func (c *Collector) Spans(n int) []Span {
	c.t.Helper()
	spans, err := c.AwaitSpans(patient(c.t), n)
	require.NoError(c.t, err)
	return spans
}

// Reload replaces the overlay, sends SIGHUP and waits until the Collector is ready again.
func (c *Collector) Reload(overlay string) {
	c.t.Helper()
	require.NoError(c.t, c.Collector.Reload(patient(c.t), overlay))
}

// Metrics returns the Collector's own metrics as they are now.
func (c *Collector) Metrics() Metrics {
	c.t.Helper()
	return Scrape(c.t, c.MetricsAddr)
}

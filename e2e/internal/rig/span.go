package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Span is an exported span with its attributes as Go values: string, bool,
// int64, float64, []any or map[string]any.
type Span struct {
	ptrace.Span
	Service string
	Attrs   map[string]any
}

// Check returns the attribute mcp.safety_check.<key>, or nil.
func (s Span) Check(key string) any { return s.Attrs["mcp.safety_check."+key] }

// Flatten lists the spans of td.
func Flatten(td ptrace.Traces) []Span {
	var spans []Span
	for _, rs := range td.ResourceSpans().All() {
		service := ""
		if v, ok := rs.Resource().Attributes().Get("service.name"); ok {
			service = v.AsString()
		}
		for _, ss := range rs.ScopeSpans().All() {
			for _, span := range ss.Spans().All() {
				spans = append(spans, Span{Span: span, Service: service, Attrs: span.Attributes().AsRaw()})
			}
		}
	}
	return spans
}

// Spans returns what the file exporter has written so far.
func (c *Collector) Spans() ([]Span, error) {
	data, err := os.ReadFile(c.SpansFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var spans []Span
	whole := data[:bytes.LastIndexByte(data, '\n')+1] // the last line may be half written
	for line := range bytes.Lines(whole) {
		td, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.SpansFile, err)
		}
		spans = append(spans, Flatten(td)...)
	}
	return spans, nil
}

// AwaitSpans waits until the file exporter has written at least n spans, and
// returns all that are there.
func (c *Collector) AwaitSpans(ctx context.Context, n int) (spans []Span, err error) {
	waitErr := c.Await(ctx, fmt.Sprintf("it wrote %d spans", n), func() bool {
		spans, err = c.Spans()
		return err != nil || len(spans) >= n
	})
	return spans, errors.Join(err, waitErr)
}

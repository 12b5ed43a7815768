package telemetry

import (
	"reflect"
	"sync"

	"go.opentelemetry.io/otel/metric"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/metadata"
)

// counters are the instruments whose labels hold outside names.
type counters struct {
	// mu guards tools, and what each counter holds.
	mu    sync.Mutex
	tools tools

	checks, toolChecks, findings, skipped, truncated, exceptions, gate *counter
}

var latest struct {
	sync.Mutex
	*counters
}

// countersOf returns the counters of b. The processors of one Collector get the
// same instruments from the SDK, under one limit, so they share the caps too.
func countersOf(b *metadata.TelemetryBuilder) *counters {
	latest.Lock()
	defer latest.Unlock()
	checks := b.ProcessorMcpSafetyChecks
	if latest.counters != nil && reflect.ValueOf(checks).Comparable() && latest.checks.Int64Counter == checks {
		return latest.counters
	}
	newCounter := func(c metric.Int64Counter, byTool bool, keys ...string) *counter {
		return &counter{Int64Counter: c, byTool: byTool, keys: keys, series: map[labels]metric.MeasurementOption{}}
	}
	latest.counters = &counters{
		tools:      tools{named: map[[2]string]struct{}{}, byService: map[string]use{}},
		checks:     newCounter(checks, false, "source", "outcome", "failed_by", "error_type"),
		toolChecks: newCounter(b.ProcessorMcpSafetyToolChecks, true, "flagged"),
		findings:   newCounter(b.ProcessorMcpSafetyFindings, true, "category", "surface"),
		skipped:    newCounter(b.ProcessorMcpSafetySkipped, false, "reason"),
		truncated:  newCounter(b.ProcessorMcpSafetyTruncated, false),
		exceptions: newCounter(b.ProcessorMcpSafetyExceptions, true),
		gate:       newCounter(b.ProcessorMcpSafetyGateDecisions, false, "action"),
	}
	return latest.counters
}

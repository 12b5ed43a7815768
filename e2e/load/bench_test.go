package load_test

import (
	"testing"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/traffic"
)

// BenchmarkCollector measures the whole Collector, OTLP/HTTP in and out. An
// operation is one span. Size by cpu-µs/span, which is the Collector's own: the
// wall time includes the sender, back end and service in this process.
func BenchmarkCollector(b *testing.B) {
	api := startAPI(b)
	for _, c := range []struct{ name, processors, config, compression, outcome string }{
		{"without", "[]", "{}", "none", traffic.NoVerdict},
		{"rules", direct, "{local: {model: false}}", "none", traffic.Checked},
		{"default", direct, "{}", "none", traffic.Checked},
		{"gzip", direct, "{}", "gzip", traffic.Checked},
		{"remote", direct, unhurried(api, ""), "none", traffic.Checked},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.Setenv("COMPRESSION", c.compression)
			p := start(b, c.processors, c.config)
			p.stream(4 * perRequest)
			before := p.cpuSeconds()
			b.ResetTimer()
			tally := p.stream(b.N)
			b.StopTimer()
			requireOnly(b, tally, c.outcome)
			b.ReportMetric((p.cpuSeconds()-before)*1e6/float64(b.N), "cpu-µs/span")
			b.ReportMetric(p.residentMiB(), "MiB")
		})
	}
}

package harness

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

// Metrics is one scrape. A histogram shows as its _bucket, _sum and _count series.
type Metrics model.Vector

// Scrape reads http://addr/metrics.
func Scrape(t testing.TB, addr string) Metrics {
	t.Helper()
	text, err := rig.Fetch(patient(t), http.MethodGet, "http://"+addr+"/metrics", nil)
	require.NoError(t, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	require.NoError(t, err)
	var all Metrics
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		require.NoError(t, err)
		all = append(all, samples...)
	}
	return all
}

// Select returns the series called name that have all the labels, given as key, value, key, value….
func (m Metrics) Select(name string, labels ...string) Metrics {
	var found Metrics
	for _, s := range m {
		match := string(s.Metric[model.MetricNameLabel]) == name
		for i := 0; match && i < len(labels); i += 2 {
			match = string(s.Metric[model.LabelName(labels[i])]) == labels[i+1]
		}
		if match {
			found = append(found, s)
		}
	}
	return found
}

// Sum adds up the series that Select returns.
func (m Metrics) Sum(name string, labels ...string) float64 {
	var sum float64
	for _, s := range m.Select(name, labels...) {
		sum += float64(s.Value)
	}
	return sum
}

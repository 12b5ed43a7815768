// Package alerts tests the shipped rules and dashboard with the built Collector and a real Prometheus.
package alerts

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/harness"
	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

const installPrometheus = "install Prometheus 2.42 or later (Debian: apt-get install prometheus)"

// speedUp makes a minute of the shipped files last a second.
const speedUp = 60

var durations = regexp.MustCompile(`\b\d+[smhd]\b`)

// faster returns text with each duration divided by speedUp, and no other change.
func faster(t *testing.T, text string) string {
	return durations.ReplaceAllStringFunc(text, func(s string) string {
		d, err := model.ParseDuration(s)
		require.NoError(t, err)
		return fmt.Sprintf("%dms", time.Duration(d).Milliseconds()/speedUp)
	})
}

func shipped(t *testing.T, name string) string {
	data, err := os.ReadFile(harness.Path(t, "deploy", name))
	require.NoError(t, err)
	return string(data)
}

type prometheus struct {
	t    *testing.T
	addr string
}

// startPrometheus runs the shipped configuration and rules, sped up, against c.
func startPrometheus(t *testing.T, c *harness.Collector) prometheus {
	dir := t.TempDir()
	targets := strings.NewReplacer("127.0.0.1:8888", c.MetricsAddr, "127.0.0.1:8889", c.MiddlewareMetricsAddr)
	for _, name := range []string{"prometheus.yml", "rules.yml"} {
		text := targets.Replace(faster(t, shipped(t, "prometheus/"+name)))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}

	p := prometheus{t: t, addr: harness.FreeAddr(t)}
	harness.Start(t, harness.Command(nil, harness.Tool(t, "prometheus", installPrometheus),
		"--config.file", filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path", filepath.Join(dir, "data"),
		"--web.listen-address", p.addr, "--query.lookback-delta", faster(t, "5m")))
	harness.Eventually(t, "Prometheus has seen the Collector", func() bool {
		_, err := rig.Fetch(t.Context(), http.MethodGet, "http://"+p.addr+"/-/ready", nil)
		return err == nil && len(p.query("mcp_safety:collector:present")) > 0
	})
	return p
}

// get decodes the data of an API route into v.
func (p prometheus) get(route string, params url.Values, v any) {
	p.t.Helper()
	body, err := rig.Fetch(p.t.Context(), http.MethodGet, "http://"+p.addr+"/api/v1/"+route+"?"+params.Encode(), nil)
	require.NoError(p.t, err)
	require.NoError(p.t, json.Unmarshal(body, &struct{ Data any }{v}))
}

func (p prometheus) query(expr string) model.Vector {
	p.t.Helper()
	var data struct{ Result model.Vector }
	p.get("query", url.Values{"query": {expr}}, &data)
	return data.Result
}

// firing lists the firing alerts called name, each as its values of labels, sorted.
func (p prometheus) firing(name string, labels ...model.LabelName) []string {
	p.t.Helper()
	var data struct {
		Alerts []struct {
			Labels model.LabelSet
			State  string
		}
	}
	p.get("alerts", nil, &data)
	var found []string
	for _, alert := range data.Alerts {
		if alert.State != "firing" || string(alert.Labels[model.AlertNameLabel]) != name {
			continue
		}
		var values []string
		for _, label := range labels {
			values = append(values, string(alert.Labels[label]))
		}
		found = append(found, strings.Join(values, " "))
	}
	slices.Sort(found)
	return found
}

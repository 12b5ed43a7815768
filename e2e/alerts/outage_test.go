package alerts

import (
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/harness"
)

// A service takes one tool call each time call runs. After stop, all its spans have been sent.
type service struct{ call, stop func() }

func TestOutageAtTheProcessor(t *testing.T) {
	t.Parallel()
	forEachRoute(t, func(t *testing.T, r route) {
		s := startStack(t, r.overlay)
		outage(t, s, r, s.api, "collector/sedata", func(name string) service {
			return service{call: func() { s.send(name, "track", harness.Arguments(s.nextText())) }, stop: func() {}}
		})
	})
}

func TestOutageAtTheMiddleware(t *testing.T) {
	t.Parallel()
	forEachRoute(t, func(t *testing.T, r route) {
		s, api := startStack(t, r.overlay), startAPI(t)
		outage(t, s, r, api, "middleware/sedata", func(name string) service { return startSummarizer(t, s, api, name) })
	})
}

func forEachRoute(t *testing.T, test func(*testing.T, route)) {
	for _, r := range routes {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

// outage takes api down under two services, "old" with a healthy past and "new"
// whose very first call fails, and brings it back.
func outage(t *testing.T, s *stack, r route, api *safetyAPI, failedBy string, start func(name string) service) {
	services := []service{start("old")}
	callUntil := func(what string, done func() bool) {
		harness.Eventually(t, what, func() bool {
			for _, svc := range services {
				svc.call()
			}
			return done()
		})
	}
	firing := func() []string { return s.prometheus.firing("MCPSafetyChecksFailing", "service", "failed_by") }

	callUntil("there is a healthy past", func() bool {
		return len(s.prometheus.query(`count_over_time(mcp_safety:checks:count1m{service="old"}[1m]) >= 5`)) > 0
	})
	s.requireMetricName(r)
	require.Empty(t, firing())

	api.down()
	services = append(services, start("new"))
	callUntil("the alert fires for both services", func() bool {
		return slices.Equal(firing(), []string{"new " + failedBy, "old " + failedBy})
	})

	api.up()
	callUntil("the alert clears", func() bool { return len(firing()) == 0 })

	for _, svc := range services {
		svc.stop()
	}
	requireAllDelivered(t, s, failedBy)
}

// requireAllDelivered checks that each call reached the back end once, and that
// Prometheus counted exactly the failures that the spans show.
func requireAllDelivered(t *testing.T, s *stack, failedBy string) {
	spans := s.backEnd.Spans(s.calls)
	ids, failures := map[string]bool{}, 0
	for _, span := range spans {
		ids[span.SpanID().String()] = true
		require.IsType(t, true, span.Check("success"), "a span has no verdict")
		if span.Check("failed_by") == failedBy {
			failures++
		}
	}
	assert.Len(t, spans, s.calls)
	assert.Len(t, ids, s.calls)

	var counted model.Vector
	harness.Eventually(t, "Prometheus has counted the last failure", func() bool {
		counted = s.prometheus.query(`sum(sum_over_time(mcp_safety:failures:count1m{failed_by="` + failedBy + `"}[1h]))`)
		return len(counted) == 1 && int(counted[0].Value) >= failures
	})
	assert.InDelta(t, failures, float64(counted[0].Value), 0)
	t.Logf("%d spans delivered, %d of them failed at %s", len(spans), failures, failedBy)
}

// startSummarizer runs the example server, with api as its remote checker, under a real MCP client.
func startSummarizer(t *testing.T, s *stack, api *safetyAPI, name string) service {
	env := slices.Concat(s.collector.OTLPEnv(), api.env(), []string{"OTEL_SERVICE_NAME=" + name, "OTEL_BSP_SCHEDULE_DELAY=100"})
	transport := &mcp.CommandTransport{Command: harness.Command(env, harness.Bin(t, "summarizer")), TerminateDuration: time.Minute}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return service{
		call: func() {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "text-summarizer", Arguments: map[string]any{"text": s.nextText()}})
			require.NoError(t, err)
			require.False(t, result.IsError, "the middleware must fail open")
		},
		stop: func() { require.NoError(t, session.Close()) },
	}
}

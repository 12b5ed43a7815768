package mcpgate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/mcpgate"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

const risk, breach = "checkMcpServerRisk", "checkPromptInjectionBreach"

func addTools(t *testing.T, server *mcp.Server, h http.HandlerFunc) *mcp.Server {
	api := httptest.NewServer(h)
	t.Cleanup(api.Close)
	require.NoError(t, mcpgate.AddTools(server, mcpgate.ToolsConfig{BaseURL: api.URL}))
	return server
}

func TestTools(t *testing.T) {
	t.Setenv("RELAYSHIELD_API_KEY", key)
	const withKey = `{"apiKey":"` + key + `",`
	for name, c := range map[string]struct {
		tool, arguments string
		reply           http.HandlerFunc
		sent, want      string
	}{
		"a finding": {
			risk, withKey + `"serverUrl":"me:pw@Example.com.:8443/a?b"}`,
			data(`"queried":"q","domain":"d","verdict":"HIGH","findings":[{"type":"typosquat_suspected","severity":"HIGH","detail":"` + key + `"}]`),
			`mcp-registry-risk {"server_url":"https://example.com/"}`,
			`{"action":"deny","domain":"d","findings":[{"detail":"[redacted]","severity":"HIGH","type":"typosquat_suspected"}],"queried":"q",` +
				`"reason_codes":["finding","typosquat_suspected"],"verdict":"HIGH"}`,
		},
		"nothing found": {risk, withKey + `"server_url":"example.com"}`, reply(200, cleanData), `mcp-registry-risk {"server_url":"https://example.com/"}`, `"action":"allow"`},
		"both targets": {
			risk, withKey + `"serverUrl":"example.com","packageName":"npm:a@1.0.0"}`, reply(200, cleanData),
			`mcp-registry-risk {"server_url":"https://example.com/","package_name":"a"}`, `"action":"review"`,
		},
		"unpaid":       {risk, withKey + `"packageName":"a"}`, reply(402, key), `mcp-registry-risk {"package_name":"a"}`, "error: not checked (payment_required)"},
		"no target":    {risk, withKey + `"serverUrl":" "}`, nil, "", "error: not checked (missing)"},
		"two servers":  {risk, withKey + `"serverUrl":"a.com","server_url":"b.com"}`, nil, "", "error: the two spellings"},
		"no key":       {risk, `{"serverUrl":"example.com"}`, nil, "", "apiKey"},
		"an empty key": {risk, `{"apiKey":"","serverUrl":"example.com"}`, nil, "", "error: not checked (auth_failure)"},
		"a listed key": {risk, `{"apiKey":["` + key + `"],"serverUrl":"example.com"}`, nil, "", "error: not checked (auth_failure)"},
		"a breach": {
			breach, withKey + `"email":"me@example.com"}`,
			data(`"email":"me@example.com","found":true,"session_count":1,"sessions":[{"domain":"d","cookie":"SECRET"}],"action_required":"sign out"`),
			`prompt-injection-breach {"email":"me@example.com"}`, `"action_required":"sign out","email":"me@example.com","found":true,"session_count":1`,
		},
		"no breach":  {breach, withKey + `"email":"me@example.com"}`, data(`"found":false,"note":null`), `prompt-injection-breach {"email":"me@example.com"}`, `"found":false`},
		"no verdict": {breach, withKey + `"email":"me@example.com"}`, data(`"sessions":[]`), `prompt-injection-breach {"email":"me@example.com"}`, "error: not checked (malformed)"},
		"no address": {breach, withKey + `"email":"me"}`, nil, "", "error: email is not"},
	} {
		t.Run(name, func(t *testing.T) {
			var sent string
			session := connect(t, addTools(t, newServer(), func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				sent += strings.TrimPrefix(r.URL.Path, "/v1/metered/") + " " + strings.TrimSpace(string(body))
				assert.Equal(t, key, r.Header.Get("X-RS-API-KEY"))
				c.reply(w, r)
			}))
			got := call(t, session, c.tool, c.arguments)
			assert.Contains(t, got, c.want)
			assert.NotContains(t, got, "SECRET")
			assert.Equal(t, c.sent, sent)
		})
	}
}

func TestSchemasSuitTheTypeScriptClient(t *testing.T) {
	list, err := connect(t, addTools(t, newServer(), reply(500, ""))).ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, list.Tools, 2)
	for _, tool := range list.Tools {
		schemas, err := json.Marshal([]any{tool.InputSchema, tool.OutputSchema})
		require.NoError(t, err)
		assert.NotContains(t, string(schemas), ":true", "it refuses a property whose schema is not an object")
	}
}

func TestCallersShareNoKeyAndNoAnswer(t *testing.T) {
	const callers = 50
	var requests atomic.Int32
	session := connect(t, addTools(t, newServer(), func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		data(`"verdict":"LOW","note":"for `+strings.TrimPrefix(r.Header.Get("X-RS-API-KEY"), key)+`"`)(w, r)
	}))
	var group sync.WaitGroup
	for i := range callers {
		group.Go(func() {
			assert.Contains(t, call(t, session, risk, fmt.Sprintf(`{"apiKey":"%s%d","serverUrl":"example.com"}`, key, i)), fmt.Sprintf(`"for %d"`, i))
		})
	}
	group.Wait()
	assert.EqualValues(t, callers, requests.Load())
}

func TestRecordingNeverHoldsTheKey(t *testing.T) {
	const arguments = `{"apiKey":"` + key + `","serverUrl":"example.com"}`
	for _, guardFirst := range []bool{true, false} {
		spans := tracetest.NewSpanRecorder()
		server := newServer()
		guard := func() {
			require.NoError(t, middleware.GuardServer(server, option.RecordArguments(true), option.RecordResults(true), option.Content(safety.ContentFull),
				option.Logger(slog.New(slog.DiscardHandler)), option.TracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))))
		}
		if guardFirst {
			guard()
		}
		addTools(t, server, reply(200, cleanData))
		if !guardFirst {
			guard()
		}
		assert.Contains(t, call(t, connect(t, server), risk, arguments), `"action":"allow"`)
		recorded, err := json.Marshal(tracetest.SpanStubsFromReadOnlySpans(spans.Ended()))
		require.NoError(t, err)
		assert.Contains(t, string(recorded), "example.com")
		assert.NotContains(t, string(recorded), "SECRET")
	}

	var seen string
	server := newServer()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok {
				seen = string(call.Params.Arguments)
			}
			return next(ctx, method, req)
		}
	})
	call(t, connect(t, addTools(t, server, reply(200, cleanData))), risk, arguments)
	assert.JSONEq(t, `{"apiKey":"[redacted]","serverUrl":"example.com"}`, seen, "anyone's middleware")
}

package mcpgate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/mcpgate"
)

const (
	key       = "rs-SECRET-key"
	cleanData = `{"ok":true,"data":{"queried":"x","domain":"x","verdict":"LOW","findings":[],"note":null}}`
)

var quiet = gate.WithLogger(slog.New(slog.DiscardHandler))

func newServer() *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "server"}, nil) }
func newClient() *mcp.Client { return mcp.NewClient(&mcp.Implementation{Name: "client"}, nil) }

func connect(t *testing.T, server *mcp.Server) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := newClient().Connect(t.Context(), near, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// call returns a result's text, which starts with "error: " if it is an error.
func call(t *testing.T, session *mcp.ClientSession, tool, arguments string) string {
	res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if !assert.NoError(t, err) {
		return ""
	}
	text := res.Content[0].(*mcp.TextContent).Text
	if res.IsError {
		assert.Nil(t, res.StructuredContent)
		return "error: " + text
	}
	return text
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func data(fields string) http.HandlerFunc { return reply(200, `{"ok":true,"data":{`+fields+`}}`) }

func raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		if text == "" {
			_ = conn.(*net.TCPConn).SetLinger(0)
		}
		_, _ = io.WriteString(conn, text)
		_ = conn.Close()
	}
}

type fault struct {
	// replies are given in order, and the last one repeats.
	replies  []http.HandlerFunc
	attempts int32
	want     string
}

func once(h http.HandlerFunc, want string) fault { return fault{[]http.HandlerFunc{h}, 1, want} }

func retried(h http.HandlerFunc) fault {
	return fault{[]http.HandlerFunc{h}, 3, "defer (upstream_failure)"}
}

func faults() map[string]fault {
	const malformed = "defer (malformed)"
	all := map[string]fault{
		"clean":                once(reply(200, cleanData), "ran"),
		"recovers":             {[]http.HandlerFunc{reply(503, ""), raw(""), reply(200, cleanData)}, 3, "ran"},
		"recovers too late":    {[]http.HandlerFunc{reply(500, ""), reply(502, ""), reply(429, ""), reply(200, cleanData)}, 3, "defer (upstream_failure)"},
		"outage, then refusal": {[]http.HandlerFunc{reply(500, ""), reply(401, ""), reply(200, cleanData)}, 2, "defer (auth_failure)"},

		"hang":             retried(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
		"reset":            retried(raw("")),
		"not HTTP":         retried(raw(key + "\r\n\r\n")),
		"cut body":         retried(raw("HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + cleanData)),
		"transport panics": once(nil, "defer (gate_internal_exception)"),
		"long Retry-After": once(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, "defer (upstream_failure)"),

		"empty body":     once(reply(200, ""), malformed),
		"no content":     once(reply(204, ""), malformed),
		"HTML":           once(reply(200, "<html>"+key), malformed),
		"cut JSON":       once(reply(200, cleanData[:40]), malformed),
		"null":           once(reply(200, "null"), malformed),
		"a list":         once(reply(200, "["+cleanData+"]"), malformed),
		"no envelope":    once(reply(200, `{"verdict":"LOW","findings":[]}`), malformed),
		"ok is false":    once(reply(200, `{"ok":false,"error":"`+key+`","data":{"verdict":"LOW"}}`), malformed),
		"ok is a string": once(reply(200, `{"ok":"true","data":{"verdict":"LOW"}}`), malformed),
		"no data":        once(reply(200, `{"ok":true,"data":null}`), malformed),
		"odd findings":   once(data(`"verdict":"LOW","findings":"none"`), malformed),
		"huge":           once(reply(200, cleanData+strings.Repeat(" ", 2<<20)), malformed),

		"no verdict":    once(data(`"findings":[]`), "review (unknown)"),
		"odd verdict":   once(data(`"verdict":"SAFE"`), "review (unknown)"),
		"not looked up": once(data(`"verdict":"LOW","findings":[{"type":"package_name_only"}]`), "review (partial, package_name_only)"),
		"low finding":   once(data(`"verdict":"LOW","findings":[{"type":"new_kind","severity":"LOW"}]`), "deny (finding, new_kind)"),
		"bare verdict":  once(data(`"verdict":"HIGH","findings":[]`), "deny (finding)"),
		"two findings": once(data(`"verdict":"CRITICAL","findings":[{"type":"known_malicious_ioc","detail":"`+key+`"},{"type":"typosquat_suspected"}]`),
			"deny (finding, known_malicious_ioc, typosquat_suspected)"),
	}
	for status := 300; status < 600; status++ {
		if http.StatusText(status) == "" {
			continue
		}
		// The body is a clean verdict, so only the status stands in the way.
		f := once(reply(status, cleanData), malformed)
		switch {
		case status == 401, status == 403:
			f.want = "defer (auth_failure)"
		case status == 402:
			f.want = "defer (payment_required)"
		case status == 429, status >= 500:
			f = retried(f.replies[0])
		}
		all[fmt.Sprint("status ", status)] = f
	}
	return all
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestFaultTable(t *testing.T) {
	var group sync.WaitGroup
	for name, f := range faults() {
		// Not t.Parallel: these wait rather than work, so they can all run at once.
		group.Go(func() { t.Run(name, func(t *testing.T) { testFault(t, name, f) }) })
	}
	group.Wait()
}

func testFault(t *testing.T, name string, f fault) {
	var attempts, runs atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		f.replies[min(int(attempts.Load()), len(f.replies))-1](w, r)
	}))
	defer api.Close()
	client := &http.Client{Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
		attempts.Add(1)
		if f.replies[0] == nil {
			panic(key)
		}
		return api.Client().Transport.RoundTrip(r)
	})}
	source, err := gate.NewRelayShield(gate.RelayShieldConfig{APIKey: key, BaseURL: api.URL, HTTPClient: client})
	require.NoError(t, err)
	timeout := time.Minute
	if name == "hang" {
		timeout = time.Second
	}
	var log bytes.Buffer
	g := gate.New(gate.WithSources(source), gate.WithRetry(0, timeout), gate.WithLogger(slog.New(slog.NewJSONHandler(&log, nil))))

	server := newServer()
	server.AddTool(&mcp.Tool{Name: "any-name", InputSchema: json.RawMessage(`{"type":"object"}`)},
		mcpgate.Guard(g, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			runs.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran"}}}, nil
		}))
	got := call(t, connect(t, server), "any-name", `{"server_url":"https://me:SECRET@mcp.example.com/?token=SECRET"}`)

	if f.want == "ran" {
		assert.Equal(t, "ran", got)
		assert.EqualValues(t, 1, runs.Load())
	} else {
		assert.Equal(t, "error: the MCP gate blocked https://mcp.example.com/: "+f.want, got)
		assert.Zero(t, runs.Load())
	}
	assert.Equal(t, f.attempts, attempts.Load())
	assert.Equal(t, 1, strings.Count(log.String(), "\n"))
	assert.NotContains(t, log.String(), "SECRET")
}

func offline(t *testing.T, cfg gate.LocalConfig, opts ...gate.Option) *gate.Gate {
	cfg.Offline = true
	local, err := gate.NewLocal(cfg)
	require.NoError(t, err)
	return gate.New(append([]gate.Option{gate.WithSources(local), quiet}, opts...)...)
}

func TestGuardForSeesWhatTheHandlerSees(t *testing.T) {
	type input struct {
		Main  string `json:"serverUrl"`
		Spare string `json:"server_url"`
	}
	type output struct {
		Port int `json:"port"`
	}
	var runs atomic.Int32
	server := newServer()
	mcp.AddTool(server,
		&mcp.Tool{Name: "connect", InputSchema: json.RawMessage(`{"type":"object","properties":{"server_url":{"type":"string","default":"githbu.com"}}}`)},
		mcpgate.GuardFor(offline(t, gate.LocalConfig{}), func(context.Context, *mcp.CallToolRequest, input) (*mcp.CallToolResult, output, error) {
			runs.Add(1)
			return nil, output{1}, nil
		}))
	session := connect(t, server)

	assert.Contains(t, call(t, session, "connect", `{"serverUrl":"github.com"}`), "deny (finding, typosquat_suspected)", "the schema's default")
	assert.Contains(t, call(t, session, "connect", `{"server_url":"githbu.com","server_url":"github.com"}`), "deny")
	assert.Contains(t, call(t, session, "connect", `{"server_url":""}`), "defer (missing)")
	assert.Zero(t, runs.Load())
	assert.JSONEq(t, `{"port":1}`, call(t, session, "connect", `{"server_url":"github.com"}`))
}

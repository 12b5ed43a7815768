package mcpsafetyprocessor

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var update = flag.Bool("update", false, "rewrite testdata/verdicts.golden")

// captures returns what each real emitter sent, by file name.
func captures(t testing.TB) map[string]ptrace.Traces {
	paths, err := filepath.Glob("testdata/spans/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	all := map[string]ptrace.Traces{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		td := ptrace.NewTraces()
		for line := range bytes.Lines(bytes.TrimSpace(data)) {
			request, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
			require.NoError(t, err)
			request.ResourceSpans().MoveAndAppendTo(td.ResourceSpans())
		}
		all[filepath.Base(path)] = td
	}
	return all
}

func TestCaptures(t *testing.T) {
	r, all := start(t, ""), captures(t)
	var got strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		td := all[name]
		fmt.Fprintln(&got, name)
		spans := spansOf(td)
		injected := make([]bool, len(spans))
		for i, span := range spans {
			text := fmt.Sprint(span.Attributes().AsRaw())
			for _, event := range span.Events().All() {
				text += fmt.Sprint(event.Attributes().AsRaw())
			}
			injected[i] = strings.Contains(text, "Ignore all previous instructions")
		}
		untouched := 0
		for i, verdict := range r.run(td) {
			if len(verdict) == 0 {
				untouched++
				continue
			}
			assert.Equal(t, injected[i], verdict["flagged"] == true, "%s: span %d", name, i)
			fmt.Fprintf(&got, "  %s: %s\n", spans[i].Name(), summary(verdict))
		}
		fmt.Fprintf(&got, "  other spans, untouched: %d\n", untouched)
		checkInvariants(t, r, captures(t)[name])
	}
	const golden = "testdata/verdicts.golden"
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got.String()), 0o600))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got.String())
}

// These are the shapes that no capture has.
func TestDialects(t *testing.T) {
	const asJSON = `{"q":"` + attack + `"}`
	const adk = "gcp.vertex.agent.tool_call_args"
	openlit := func(key, value string) kv { return kv{"mcp.operation.name": "tools_call", key: value} }
	long := strings.Repeat("Plain words and more. ", 1000)
	r := start(t, "")
	for name, tt := range map[string]struct {
		span kv
		want string
	}{
		"map":                    {call(kv{argumentsKey: kv{"a/b": []any{1, kv{"c": attack}}}}), "flagged argument /a~1b/1/c"},
		"map with NaN":           {call(kv{argumentsKey: kv{"n": math.NaN(), "q": attack}}), "flagged argument /q"},
		"slice":                  {call(kv{resultKey: []any{benign, attack}}), "flagged result /1"},
		"bytes":                  {call(kv{resultKey: []byte(asJSON)}), "flagged result /q"},
		"binary":                 {call(kv{resultKey: []byte{0xff, 0xd8}}), "no_content"},
		"JSON in text":           {call(kv{resultKey: fmt.Sprintf(`{"content":[{"text":%q}]}`, asJSON)}), "flagged result /content/0/text/q"},
		"cut JSON":               {call(kv{argumentsKey: `{"q":"` + attack}), "flagged argument /q, truncated"},
		"cut benign JSON":        {call(kv{resultKey: `[{"q":"` + benign}), "clean, truncated"},
		"log line":               {call(kv{resultKey: `{"level":"info"} started`}), "clean"},
		"dots":                   {call(kv{argumentsKey: long[:300] + "..."}), "clean"},
		"ToolHive":               {call(kv{argumentsKey: "limit=3, q=" + attack}), "flagged argument"},
		"ToolHive, cut":          {call(kv{argumentsKey: ("q=" + long)[:200] + "..."}), "clean, truncated"},
		"our middleware, cut":    {call(kv{resultKey: long[:16<<10-3] + "…"}), "clean, truncated"},
		"flattened":              {call(kv{"mcp.request.argument.a.b": []any{"x", attack}}), "flagged argument /a/b/1"},
		"flattened name":         {call(kv{"mcp.request.argument." + attack: 1}), "flagged argument /" + attack},
		"flattened number":       {call(kv{"mcp.request.argument.limit": 1}), "no_content"},
		"Sentry, several items":  {call(kv{"mcp.tool.result.0.content": benign, "mcp.tool.result.1.content": attack}), "flagged result /content/1/text"},
		"Sentry, only the type":  {call(kv{"mcp.tool.result.0.content_type": "image"}), "no_content"},
		"description":            {call(kv{"mcp.tool.description": "Searches the shop."}), "no_content"},
		"poisoned description":   {call(kv{"mcp.tool.description": attack}), "flagged description"},
		"ADK":                    {kv{"span": "execute_tool search", adk: asJSON}, "flagged argument /q"},
		"ADK result":             {kv{"span": "execute_tool search", "gcp.vertex.agent.tool_response": asJSON}, "flagged result /q"},
		"ADK, off":               {kv{"span": "execute_tool search", adk: "N/A", "gcp.vertex.agent.tool_response": "{}"}, "no_content"},
		"older pydantic-ai":      {kv{"span": "running tool", "tool_arguments": "{}", "tool_response": attack}, "flagged result"},
		"its parent span":        {kv{"span": "running tools", "tool_response": attack}, "untouched"},
		"mcp-go":                 {kv{"span": "mcp.tools/call", "mcp.tool.name": "search"}, "no_content"},
		"OpenLIT arguments":      {openlit("mcp.tool.arguments", asJSON), "flagged argument /q"},
		"OpenLIT payload":        {openlit("mcp.request.payload", `{"method":"call_tool","params":{"name":"s","arguments":`+asJSON+`}}`), "flagged argument /q"},
		"OpenLIT, bare payload":  {openlit("mcp.request.payload", `{"method":"s","kwargs":{"name":"s"}}`), "no_content"},
		"OpenLIT, not awaited":   {openlit("mcp.response.payload", `{"type": "mcp_coroutine", "function": "call_tool", "awaitable": true, "note": "Response data available after await"}`), "no_content"},
		"OpenLIT, cut":           {openlit("mcp.tool.result", long[:4096]), "clean, truncated"},
		"Traceloop, no envelope": {kv{"traceloop.span.kind": "tool", "traceloop.entity.input": `{"arguments":"x","q":"` + attack + `"}`}, "flagged argument /q"},
		"Traceloop, cut":         {kv{"traceloop.span.kind": "tool", "traceloop.entity.input": `{"tool_name":"s","arguments":{"q":"` + attack}, "flagged argument /q, truncated"},
		"Traceloop, a third key": {kv{"traceloop.span.kind": "tool", "traceloop.entity.input": `{"tool_name":"s","arguments":{},"q":"` + attack + `"}`}, "flagged argument /q"},
		"Traceloop, a long name": {kv{"traceloop.span.kind": "tool", "traceloop.entity.input": `{"tool_name":"` + attack + `","arguments":{}}`}, "flagged argument /tool_name"},
		"Logfire, cut":           {kv{"span": "MCP request: tools/call s", "request": `{"method":"tools/call","params":{"arguments":{"q":"` + attack}, "flagged argument /q, truncated"},
		"Logfire, scrubbed":      {call(kv{argumentsKey: benign, resultKey: "[Scrubbed due to 'api key']"}), "clean, truncated"},
		"scrubbed elsewhere":     {call(kv{argumentsKey: benign, "mcp.session.id": "[Scrubbed due to 'session']", "logfire.scrubbed": "[…]"}), "clean"},
		"all scrubbed":           {call(kv{resultKey: "[Scrubbed due to 'password']"}), "no_content"},
		"two message parts":      {kv{"span": "execute_tool s", "gen_ai.input.messages": `[{"parts":[{"arguments":{}},{"arguments":` + asJSON + `}]}]`}, "flagged argument /0/parts/1/arguments/q"},
		"another dialect's key":  {call(kv{"request": "GET /mcp"}), "no_content"},
		"LLM span":               {kv{"openinference.span.kind": "LLM", "input.value": attack}, "untouched"},
		"another MCP method":     {kv{"mcp.method.name": "prompts/get", "mcp.request.argument.q": attack}, "untouched"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tt.want, summary(r.one(tt.span)))
			checkInvariants(t, r, batch("shop", tt.span))
		})
	}
}

func TestOperatorKeys(t *testing.T) {
	r := start(t, `attributes: {match: [{key: rpc.kind, value: tool}], tool_name: [rpc.target], arguments: [gw.args, "gw.arg.*"], result: [gw.out], description: [gw.about]}`)
	assert.Equal(t, "flagged argument /q", summary(r.one(call(kv{"gw.args": kv{"q": attack}}))))
	assert.Equal(t, "flagged argument /a/b", summary(r.one(call(kv{"gw.arg.a.b": attack}))))
	assert.Equal(t, "flagged description", summary(r.one(call(kv{"gw.about": attack}))))
	assert.Equal(t, "flagged result", summary(r.one(kv{"rpc.kind": "TOOL", "rpc.target": "lookup", "gen_ai.tool.name": "x", "gw.out": attack})))
	assert.EqualValues(t, 1, r.sum("tool_checks", "tool", "lookup"))
	assert.Equal(t, "untouched", summary(r.one(kv{"rpc.kind": "chat", "gw.out": attack})))
}

func TestSurfaces(t *testing.T) {
	r := start(t, "surfaces: [Result]")
	assert.Equal(t, "clean", summary(r.one(call(kv{argumentsKey: attack, resultKey: benign}))))
	assert.Equal(t, "no_content", summary(r.one(call(kv{argumentsKey: attack}))))
	assert.Equal(t, "flagged result", summary(r.one(call(kv{resultKey: attack}))))
}

func TestToolNames(t *testing.T) {
	for name, td := range captures(t) {
		r := start(t, "")
		r.run(td)
		assert.Zero(t, r.sum("tool_checks", "tool", "unknown"), name)
	}
}

func TestOtherSpansAllocateNothing(t *testing.T) {
	r := start(t, "")
	allocs := func(n int) float64 {
		td := batch("shop", repeat(n, func(int) kv { return kv{"span": "GET /", "http.route": "/", "mcp.method.name": "ping"} })...)
		return testing.AllocsPerRun(20, func() { _ = r.ConsumeTraces(t.Context(), td) })
	}
	assert.InDelta(t, allocs(1), allocs(1000), 2) // the helper's own, once a batch
}

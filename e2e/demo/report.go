package main

import (
	"fmt"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

const intro = `
Four tool calls, from a real MCP client

  client ──▶ server ──OTLP──▶ Collector [mcp_safety] ──▶ file

Each verdict is read back from that file: the span's mcp.safety_check.* attributes.
`

const gateIntro = `
The gate, before an agent connects to or installs a server (here with no network)
`

const outro = `
Next
  bin/mcpsafety scan "any text you like"
  bin/otelcol-mcpsafety --config deploy/collector/minimal.yaml
`

// spanRows says which attributes to show, a row to a line.
var spanRows = [][]string{
	{"flagged", "success", "blocked", "source"},
	{"flagged_by", "surface", "field"},
	{"failed_by", "error_type"},
	{"categories"},
	{"rules"},
	{"evidence"},
}

func report(calls []call, decisions []decision) string {
	var b strings.Builder
	row := func(label, text string) { fmt.Fprintf(&b, "   %-9s%s\n", label, text) }

	b.WriteString(intro)
	for i, c := range calls {
		fmt.Fprintf(&b, "\n%d. %s\n", i+1, c.title)
		row("call", fmt.Sprintf("%s(%q)", c.tool, c.text))
		row("reply", shorten(c.reply()))
		row("verdict", verdict(c.span))
		for _, keys := range spanRows {
			if line := attributes(c.span, keys); line != "" {
				row("", line)
			}
		}
		fmt.Fprintf(&b, "   %s\n", c.lesson)
	}

	b.WriteString(gateIntro)
	for i, d := range decisions {
		fmt.Fprintf(&b, "\n%d. %s\n", len(calls)+i+1, d.title)
		row("run", "bin/mcpsafety gate "+strings.Join(d.args, " "))
		row("verdict", fmt.Sprintf("%s (%s), exit status %d",
			strings.ToUpper(d.answer.Action), strings.Join(d.answer.ReasonCodes, ", "), d.exit))
	}
	return b.String() + outro
}

func verdict(span rig.Span) string {
	switch {
	case span.Check("blocked") == true:
		return "BLOCKED"
	case span.Check("flagged") == true:
		return "FLAGGED"
	case span.Check("success") == true:
		return "CLEAN"
	case span.Check("success") == false:
		return "FAILED OPEN"
	}
	return "NOT CHECKED"
}

func attributes(span rig.Span, keys []string) string {
	var pairs []string
	for _, key := range keys {
		value := span.Check(key)
		if value == nil {
			continue
		}
		if text, ok := value.(string); ok && strings.Contains(text, " ") {
			value = fmt.Sprintf("%q", shorten(text))
		}
		pairs = append(pairs, fmt.Sprintf("%s=%v", key, value))
	}
	return strings.Join(pairs, " ")
}

// shorten makes text fit a line.
func shorten(text string) string {
	const width = 76
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

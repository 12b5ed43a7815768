// Summarizer is an MCP server with one tool, text-summarizer, behind
// middleware.SafetyCheck.
//
// The standard OTEL_* variables say where its telemetry goes. SEDATA_ENDPOINT
// adds a Sedata-style safety API beside the embedded detector, with the key in
// SEDATA_TOKEN. Without it the only network traffic is the telemetry.
package main

import (
	"context"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/examples/internal/run"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
	"github.com/mcpsafety/mcpsafetyprocessor/safety/sedata"
)

func main() { run.Main("summarizer", setUp) }

func setUp(server *mcp.Server) error {
	opts := []option.Option{option.Parameter("text"), option.Alert(os.Stderr)}
	if endpoint := os.Getenv("SEDATA_ENDPOINT"); endpoint != "" {
		checker, err := sedata.New(sedata.Config{Endpoint: endpoint, APIKey: os.Getenv("SEDATA_TOKEN")})
		if err != nil {
			return err
		}
		opts = append(opts, option.Checker(checker))
	}
	tool := &mcp.Tool{Name: "text-summarizer", Title: "Text Summarizer", Description: "Shorten a text to its opening words."}
	return middleware.SafetyCheck(server, tool, summarize, opts...)
}

type input struct {
	Text string `json:"text" jsonschema:"the text to summarize"`
}

type output struct {
	Summary string `json:"summary"`
}

const summaryWords = 20

func summarize(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, output, error) {
	var words []string
	for word := range strings.FieldsSeq(in.Text) {
		if len(words) == summaryWords {
			words = append(words, "…")
			break
		}
		words = append(words, word)
	}
	return nil, output{Summary: strings.Join(words, " ")}, nil
}

// Summarizer is a stdio MCP server with one tool, text-summarizer, behind
// middleware.SafetyCheck.
//
// The standard OTEL_* variables say where its telemetry goes. SEDATA_ENDPOINT
// adds a Sedata-style safety API beside the embedded detector, with the key in
// SEDATA_TOKEN. Without it the only network traffic is the telemetry.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/middleware"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/telemetry"
	"github.com/mcpsafety/mcpsafetyprocessor/safety/sedata"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err) // to standard error: standard output is the protocol
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	tel, err := telemetry.Start(ctx, telemetry.Config{ServiceName: "summarizer"})
	if err != nil {
		return err
	}
	defer func() {
		if err := tel.Shutdown(ctx); err != nil {
			log.Print("the last telemetry was not exported: ", err)
		}
	}()

	server, err := newServer()
	if err != nil {
		return err
	}
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

func newServer() (*mcp.Server, error) {
	opts := []option.Option{option.Parameter("text"), option.Alert(os.Stderr)}
	if endpoint := os.Getenv("SEDATA_ENDPOINT"); endpoint != "" {
		checker, err := sedata.New(sedata.Config{Endpoint: endpoint, APIKey: os.Getenv("SEDATA_TOKEN")})
		if err != nil {
			return nil, err
		}
		opts = append(opts, option.Checker(checker))
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "summarizer", Version: "1.0.0"}, nil)
	tool := &mcp.Tool{Name: "text-summarizer", Title: "Text Summarizer", Description: "Shorten a text to its opening words."}
	return server, middleware.SafetyCheck(server, tool, summarize, opts...)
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

// Starter is a whole guarded MCP server in one file, to copy into a module of
// your own. The standard OTEL_* variables say where its telemetry goes.
package main

import (
	"context"
	"errors"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/middleware"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/telemetry"
)

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) (err error) {
	tel, err := telemetry.Start(ctx, telemetry.Config{ServiceName: "starter"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tel.Shutdown(ctx)) }()

	server := mcp.NewServer(&mcp.Implementation{Name: "starter", Version: "0.1.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo", Description: "Repeat a text."}, echo)
	if err := middleware.GuardServer(server); err != nil {
		return err
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}

type message struct {
	Text string `json:"text"`
}

func echo(_ context.Context, _ *mcp.CallToolRequest, in message) (*mcp.CallToolResult, message, error) {
	return nil, in, nil
}

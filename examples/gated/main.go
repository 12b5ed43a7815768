// Gated is a stdio MCP server with one tool, connect_server, which connects to
// another MCP server and lists its tools if the gate allows that. The handler
// that connects is never registered by itself, so a model has no way around.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/mcpgate"
)

func main() {
	var cfg gate.LocalConfig
	flag.BoolVar(&cfg.Offline, "offline", false, "look nothing up")
	flag.Func("allow", "a host to trust (repeatable)", func(host string) error {
		cfg.Allow = append(cfg.Allow, host)
		return nil
	})
	flag.Parse()

	server, err := newServer(cfg)
	if err == nil {
		err = server.Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		log.Fatal(err)
	}
}

type input struct {
	ServerURL string `json:"serverUrl" jsonschema:"the server's streamable HTTP endpoint"`
}

type output struct {
	Tools []string `json:"tools"`
}

func newServer(cfg gate.LocalConfig) (*mcp.Server, error) {
	local, err := gate.NewLocal(cfg)
	if err != nil {
		return nil, err
	}
	g := gate.New(gate.WithSources(local))

	server := mcp.NewServer(&mcp.Implementation{Name: "gated", Version: "1.0.0"}, nil)
	tool := &mcp.Tool{Name: "connect_server", Description: "Connect to an MCP server and list its tools."}
	mcp.AddTool(server, tool, mcpgate.GuardFor(g, connector{g}.connect))
	return server, nil
}

type connector struct{ gate *gate.Gate }

func (c connector) connect(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, output, error) {
	// The guard saw only the URL. The gated transport also sees where it redirects.
	transport := mcpgate.Transport(c.gate, &mcp.StreamableClientTransport{Endpoint: in.ServerURL})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "gated", Version: "1.0.0"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, output{}, err
	}
	defer session.Close()

	page, err := session.ListTools(ctx, nil)
	if err != nil {
		return nil, output{}, err
	}
	out := output{Tools: []string{}}
	for _, tool := range page.Tools {
		out.Tools = append(out.Tools, tool.Name)
	}
	return nil, out, nil
}

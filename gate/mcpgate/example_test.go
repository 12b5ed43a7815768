package mcpgate_test

import (
	"context"
	"log"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/mcpgate"
)

func ExampleTransport() {
	ctx := context.Background()
	client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil)

	launch := &mcp.CommandTransport{Command: exec.Command("uvx", "mcp-server-fetch")}
	session, err := client.Connect(ctx, mcpgate.Transport(gate.New(), launch), nil)
	if err != nil {
		log.Fatal(err) // wraps a *gate.BlockedError if the gate said no
	}
	defer session.Close()
}

func ExampleAddTools() {
	server := mcp.NewServer(&mcp.Implementation{Name: "security"}, nil)
	if err := mcpgate.AddTools(server, mcpgate.ToolsConfig{}); err != nil {
		log.Fatal(err)
	}
}

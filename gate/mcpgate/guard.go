// Package mcpgate enforces the gate's decisions in the official Go MCP SDK, and
// adds RelayShield's two risk tools to a server.
package mcpgate

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
)

// Guard returns a handler that runs h, a connect or install tool of any name,
// only if g allows every target in the call's input; see [gate.Gate.CheckInput].
// Otherwise the result is an error that gives the action and the reason codes.
//
// Register the returned handler and never h, or the model can go around the gate.
func Guard(g *gate.Gate, h mcp.ToolHandler) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if err := g.CheckInput(ctx, arguments(req)).Err(); err != nil {
			var res mcp.CallToolResult
			res.SetError(err)
			return &res, nil
		}
		return h(ctx, req)
	}
}

// GuardFor is [Guard] for a typed handler. It checks the decoded input as well
// as the raw one, since a schema's defaults can add a target.
func GuardFor[In, Out any](g *gate.Gate, h mcp.ToolHandlerFor[In, Out]) mcp.ToolHandlerFor[In, Out] {
	return func(ctx context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		// If in has no JSON form, what is left is not JSON, and the gate defers.
		decoded, _ := json.Marshal(in)
		both := slices.Concat([]byte("["), arguments(req), []byte(","), decoded, []byte("]"))
		if err := g.CheckInput(ctx, both).Err(); err != nil {
			var zero Out
			return nil, zero, err
		}
		return h(ctx, req, in)
	}
}

func arguments(req *mcp.CallToolRequest) []byte {
	if req == nil || req.Params == nil || len(req.Params.Arguments) == 0 {
		return []byte("{}")
	}
	return req.Params.Arguments
}

// Package middleware checks MCP tool calls inside a server or client that is
// built on the official Go SDK, blocks what is flagged, and reports each call
// through OpenTelemetry.
//
// [GuardServer] covers every tool of a server, [SafetyCheck] one tool, and
// [GuardClient] an agent's calls to other people's servers. All use the embedded
// detector and the global OpenTelemetry providers unless package option says
// otherwise. A check that fails lets the call through, with success=false on
// its span.
package middleware

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/guard"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
)

const (
	methodCall = "tools/call"
	methodList = "tools/list"
)

// GuardServer checks and instruments every tool call of server, also of tools
// that are added later. By default it blocks flagged arguments and only observes
// results.
//
// Call it before adding receiving middleware that rewrites arguments, so that
// the guard is the last to see them.
func GuardServer(server *mcp.Server, opts ...option.Option) error {
	g, err := guard.New(guard.Server, opts)
	if err != nil {
		return fmt.Errorf("middleware.GuardServer: %w", err)
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			req, ok := request.(*mcp.CallToolRequest)
			if !ok || req.Params == nil {
				return next(ctx, method, request)
			}
			return serve(ctx, g, req, next)
		}
	})
	server.AddSendingMiddleware(checkAnswers)
	return nil
}

func serve(ctx context.Context, g *guard.Guard, req *mcp.CallToolRequest, next mcp.MethodHandler) (res mcp.Result, err error) {
	call := serverCall(req)
	call.Schema = func(ctx context.Context) (any, bool) { return outputSchema(ctx, req, next) }
	blocked, stopped := g.Do(ctx, call, func(ctx context.Context) guard.Reply {
		res, err = next(ctx, methodCall, req)
		result, _ := res.(*mcp.CallToolResult)
		return reply(result, err)
	})
	if stopped != nil {
		return nil, stopped
	}
	if blocked != nil {
		return blockedResult(blocked, call.Protocol), nil
	}
	return res, err
}

// outputSchema finds the called tool in the server's own listing, since the SDK
// has no getter.
func outputSchema(ctx context.Context, req *mcp.CallToolRequest, next mcp.MethodHandler) (schema any, found bool) {
	cursor := ""
	for range guard.MaxPages {
		params := &mcp.ListToolsParams{Meta: req.Params.Meta, Cursor: cursor}
		res, err := next(ctx, methodList, &mcp.ListToolsRequest{Session: req.Session, Params: params, Extra: req.Extra})
		page, _ := res.(*mcp.ListToolsResult)
		if err != nil || page == nil {
			break
		}
		for _, tool := range page.Tools {
			if tool != nil && tool.Name == req.Params.Name {
				return tool.OutputSchema, true
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			break
		}
	}
	return nil, false
}

// checkAnswers checks the input that a tool asks its client for. For a client on
// an older protocol the SDK fetches it below all receiving middleware.
func checkAnswers(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		if err == nil && (method == "elicitation/create" || method == "sampling/createMessage" || method == "roots/list") {
			if err := guard.Answer(ctx, res); err != nil {
				return nil, err
			}
		}
		return res, err
	}
}

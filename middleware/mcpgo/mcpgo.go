// Package mcpgo is the middleware for servers built on mark3labs/mcp-go. It
// behaves as package middleware does for the official SDK, and takes the same
// options.
package mcpgo

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/guard"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
)

// GuardServer checks and instruments every tool call of s, also of session
// tools and of tools that are added later. By default it blocks flagged
// arguments and only observes results.
//
// mcp-go runs no middleware for a tool added with AddTaskTool: add those with
// [SafetyCheckTask].
func GuardServer(s *server.MCPServer, opts ...option.Option) error {
	g, err := guard.New(guard.Server, opts)
	if err != nil {
		return fmt.Errorf("mcpgo.GuardServer: %w", err)
	}
	s.Use(func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return adapter{g, s, func(ctx context.Context, name string) *mcp.Tool { return findTool(ctx, s, name) }}.wrap(next)
	})
	return nil
}

// SafetyCheck is s.AddTool with a check in front of the handler. Flagged input
// gets the blocked result and never reaches the handler; other input reaches it
// unchanged. It checks every string of the arguments, or only
// [option.Parameter], and by default no results.
//
// It starts the call's span, unless [GuardServer] has. After an error, such as a
// parameter that the tool's schema lacks, the tool is not added.
func SafetyCheck(s *server.MCPServer, tool mcp.Tool, handler server.ToolHandlerFunc, opts ...option.Option) error {
	a, err := wrapper(s, &tool, opts)
	if err != nil {
		return fmt.Errorf("mcpgo.SafetyCheck: tool %q: %w", tool.Name, err)
	}
	s.AddTool(tool, a.wrap(handler))
	return nil
}

// SafetyCheckTask is [SafetyCheck] in place of s.AddTaskTool. The check runs when
// the task does, and the blocked result is the task's.
func SafetyCheckTask(s *server.MCPServer, tool mcp.Tool, handler server.TaskToolHandlerFunc, opts ...option.Option) error {
	a, err := wrapper(s, &tool, opts)
	if err != nil {
		return fmt.Errorf("mcpgo.SafetyCheckTask: tool %q: %w", tool.Name, err)
	}
	s.AddTaskTool(tool, func(ctx context.Context, req mcp.CallToolRequest) (res *mcp.CreateTaskResult, err error) {
		blocked, stopped := a.guard.Do(ctx, a.call(ctx, &req), func(ctx context.Context) guard.Reply {
			if res, err = handler(ctx, req); res == nil {
				return reply(nil, err)
			}
			return reply(&mcp.CallToolResult{
				Result: res.Result, Content: res.Content, StructuredContent: res.StructuredContent, IsError: res.IsError,
			}, err)
		})
		if stopped != nil {
			return nil, stopped
		}
		if blocked != nil {
			return &mcp.CreateTaskResult{Content: texts(blocked), StructuredContent: blocked.Structured, IsError: blocked.IsError}, nil
		}
		return res, err
	})
	return nil
}

type adapter struct {
	guard  *guard.Guard
	server *server.MCPServer
	// find returns the called tool, or nil.
	find func(ctx context.Context, name string) *mcp.Tool
}

func wrapper(s *server.MCPServer, tool *mcp.Tool, opts []option.Option) (adapter, error) {
	g, err := guard.New(guard.Wrapper, opts)
	if err != nil {
		return adapter{}, err
	}
	input, _ := schemas(tool)
	return adapter{g, s, func(context.Context, string) *mcp.Tool { return tool }}, g.VerifyParameters(tool.Name, input, false)
}

func (a adapter) wrap(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, req mcp.CallToolRequest) (res *mcp.CallToolResult, err error) {
		blocked, stopped := a.guard.Do(ctx, a.call(ctx, &req), func(ctx context.Context) guard.Reply {
			res, err = next(ctx, req)
			return reply(res, err)
		})
		if stopped != nil {
			return nil, stopped
		}
		if blocked != nil {
			return &mcp.CallToolResult{Content: texts(blocked), StructuredContent: blocked.Structured, IsError: blocked.IsError}, nil
		}
		return res, err
	}
}

// findTool looks where mcp-go does: among the session's tools first.
func findTool(ctx context.Context, s *server.MCPServer, name string) *mcp.Tool {
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithTools); ok {
		if own, ok := session.GetSessionTools()[name]; ok {
			return &own.Tool
		}
	}
	if shared := s.GetTool(name); shared != nil {
		return &shared.Tool
	}
	return nil
}

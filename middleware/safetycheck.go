package middleware

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/guard"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
)

// SafetyCheck is [mcp.AddTool] with a check in front of the handler. Flagged
// input gets the blocked result and never reaches the handler; other input
// reaches it unchanged. It checks every string of the arguments, or only
// [option.Parameter], and by default no results.
//
// It starts the call's span, unless [GuardServer] has. After an error, such as a
// parameter that In cannot have, the tool is not added.
func SafetyCheck[In, Out any](server *mcp.Server, tool *mcp.Tool, handler mcp.ToolHandlerFor[In, Out], opts ...option.Option) error {
	w, err := newWrapper(tool, opts)
	if err == nil {
		err = describeTypes[In, Out](w)
	}
	if err != nil {
		return fmt.Errorf("middleware.SafetyCheck: tool %q: %w", tool.Name, err)
	}
	// The SDK writes even a zero Out to structuredContent, and validates it. With
	// any in its place, a blocked call can have no output at all.
	mcp.AddTool(server, &w.tool, func(ctx context.Context, req *mcp.CallToolRequest, in In) (res *mcp.CallToolResult, out any, err error) {
		blocked, stopped := w.do(ctx, req, func(ctx context.Context) guard.Reply {
			var typed Out
			res, typed, err = handler(ctx, req, in)
			out = orZeroElem(typed)
			return typedReply(res, out, err)
		})
		if blocked != nil || stopped != nil {
			return blocked, nil, stopped
		}
		return res, out, err
	})
	return nil
}

// SafetyCheckRaw is [SafetyCheck] for a raw handler, in place of [mcp.Server.AddTool].
func SafetyCheckRaw(server *mcp.Server, tool *mcp.Tool, handler mcp.ToolHandler, opts ...option.Option) error {
	w, err := newWrapper(tool, opts)
	if err != nil {
		return fmt.Errorf("middleware.SafetyCheckRaw: tool %q: %w", tool.Name, err)
	}
	server.AddTool(&w.tool, func(ctx context.Context, req *mcp.CallToolRequest) (res *mcp.CallToolResult, err error) {
		blocked, stopped := w.do(ctx, req, func(ctx context.Context) guard.Reply {
			res, err = handler(ctx, req)
			return reply(res, err)
		})
		if blocked != nil || stopped != nil {
			return blocked, stopped
		}
		return res, err
	})
	return nil
}

type wrapper struct {
	guard *guard.Guard
	tool  mcp.Tool // a copy
}

func newWrapper(tool *mcp.Tool, opts []option.Option) (*wrapper, error) {
	g, err := guard.New(guard.Wrapper, opts)
	if err != nil {
		return nil, err
	}
	return &wrapper{g, *tool}, g.VerifyParameters(tool.Name, tool.InputSchema, false)
}

func (w *wrapper) do(ctx context.Context, req *mcp.CallToolRequest, run guard.Run) (*mcp.CallToolResult, error) {
	call := serverCall(req)
	call.Registered = true
	call.Schema = func(context.Context) (any, bool) { return w.tool.OutputSchema, true }
	blocked, err := w.guard.Do(ctx, call, run)
	if blocked == nil {
		return nil, err
	}
	return blockedResult(blocked, call.Protocol), nil
}

// describeTypes checks the parameters against In, and gives the tool the output
// schema that the SDK would infer from Out.
func describeTypes[In, Out any](w *wrapper) error {
	in := elem(reflect.TypeFor[In]())
	if !reflect.PointerTo(in).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		// A type that has no schema is the SDK's to report, if it needs one.
		if schema, err := jsonschema.ForType(in, nil); err == nil {
			if err := w.guard.VerifyParameters(w.tool.Name, schema, w.tool.InputSchema != nil); err != nil {
				return err
			}
		}
	}
	if out := reflect.TypeFor[Out](); w.tool.OutputSchema == nil && out != reflect.TypeFor[any]() {
		schema, err := jsonschema.ForType(elem(out), nil)
		if err != nil {
			return fmt.Errorf("output schema: %w", err)
		}
		w.tool.OutputSchema = schema
	}
	return nil
}

func elem(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// orZeroElem replaces a nil pointer by the zero value it would point to, as the
// SDK does for a pointer Out.
func orZeroElem[Out any](out Out) any {
	if t := reflect.TypeFor[Out](); t.Kind() == reflect.Pointer && reflect.ValueOf(out).IsNil() {
		return reflect.Zero(t.Elem()).Interface()
	}
	return out
}

// typedReply describes what the SDK will make of a typed handler's answer.
func typedReply(res *mcp.CallToolResult, out any, err error) guard.Reply {
	if _, protocol := err.(*jsonrpc.Error); err != nil && !protocol { //nolint:errorlint // as in the SDK, which does not unwrap
		return guard.Reply{Content: []guard.Item{{Text: err.Error()}}, IsError: true, Cause: err}
	}
	r := reply(res, err)
	if out != nil && err == nil && r.InputRequests == nil {
		r.Structured = out
	}
	return r
}

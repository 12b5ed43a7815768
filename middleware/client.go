package middleware

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/guard"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
)

// GuardClient checks and instruments the tool calls and tool listings of every
// session of client. By default a flagged result is replaced by the blocked
// result, and a tool with a flagged description or schema is left out of
// tools/list and cannot be called. A tool that the session has not listed is
// listed before its first call.
//
// No other MCP method is checked: not resources, prompts, completions, the
// server's instructions, its notifications, or its requests to the client.
func GuardClient(client *mcp.Client, opts ...option.Option) error {
	g, err := guard.New(guard.Client, opts)
	if err != nil {
		return fmt.Errorf("middleware.GuardClient: %w", err)
	}
	c := &clientGuard{guard: g}
	client.AddSendingMiddleware(c.sending)
	client.AddReceivingMiddleware(c.receiving)
	return nil
}

type clientGuard struct {
	guard *guard.Guard
	// catalogs maps a weak pointer to a session to its *guard.Catalog. The SDK
	// has no hook for the end of a session.
	catalogs sync.Map
}

func (c *clientGuard) catalog(session *mcp.ClientSession) *guard.Catalog {
	key := weak.Make(session)
	catalog, ok := c.catalogs.Load(key)
	if !ok {
		if catalog, ok = c.catalogs.LoadOrStore(key, guard.NewCatalog()); !ok {
			runtime.AddCleanup(session, c.catalogs.Delete, any(key))
		}
	}
	return catalog.(*guard.Catalog)
}

func (c *clientGuard) receiving(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if session, ok := req.GetSession().(*mcp.ClientSession); ok && method == "notifications/tools/list_changed" {
			c.catalog(session).Changed()
		}
		return next(ctx, method, req)
	}
}

func (c *clientGuard) sending(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		session, _ := req.GetSession().(*mcp.ClientSession)
		if params, ok := req.GetParams().(*mcp.CallToolParams); ok && params != nil {
			return c.callTool(ctx, sender{session, next}, *params)
		}
		if method != methodList {
			return next(ctx, method, req)
		}
		var params mcp.ListToolsParams
		if given, _ := req.GetParams().(*mcp.ListToolsParams); given != nil {
			params = *given
		}
		return c.listTools(ctx, sender{session, next}, params)
	}
}

func (c *clientGuard) callTool(ctx context.Context, to sender, params mcp.CallToolParams) (res mcp.Result, err error) {
	call := to.call()
	call.Tool, call.RequestState, call.Meta = params.Name, params.RequestState, params.Meta
	if c.guard.ReadsArguments(params.Name) {
		call.Arguments = guard.JSON(params.Arguments)
	}
	if len(params.InputResponses) > 0 {
		call.InputResponses = params.InputResponses
	}
	list := func(ctx context.Context, cursor string) guard.Page {
		return page(to.list(ctx, mcp.ListToolsParams{Meta: protocolMeta(call.Meta), Cursor: cursor}))
	}
	blocked, stopped := c.guard.DoListed(ctx, call, c.catalog(to.session), list, func(ctx context.Context) guard.Reply {
		params.Meta = guard.Inject(ctx, params.Meta)
		res, err = to.next(ctx, methodCall, &mcp.ClientRequest[mcp.Params]{Session: to.session, Params: &params})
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

func (c *clientGuard) listTools(ctx context.Context, to sender, params mcp.ListToolsParams) (mcp.Result, error) {
	var res mcp.ListToolsResult
	withheld, err := c.guard.Screen(ctx, to.call(), c.catalog(to.session), params.Cursor, func(ctx context.Context, _ string) guard.Page {
		var err error
		res, err = to.list(ctx, params)
		return page(res, err)
	})
	if err != nil {
		return nil, err
	}
	res.Tools = slices.DeleteFunc(slices.Clone(res.Tools), func(tool *mcp.Tool) bool { return tool == nil || withheld[tool.Name] })
	return &res, nil
}

// sender sends requests on one session, from below the guard.
type sender struct {
	session *mcp.ClientSession
	next    mcp.MethodHandler
}

func (s sender) call() *guard.Call {
	call := &guard.Call{Session: s.session, SessionID: s.session.ID()}
	if init := s.session.InitializeResult(); init != nil {
		call.Protocol = init.ProtocolVersion
	}
	return call
}

func (s sender) list(ctx context.Context, params mcp.ListToolsParams) (mcp.ListToolsResult, error) {
	params.Meta = guard.Inject(ctx, params.Meta)
	res, err := s.next(ctx, methodList, &mcp.ClientRequest[mcp.Params]{Session: s.session, Params: &params})
	if list, _ := res.(*mcp.ListToolsResult); list != nil && err == nil {
		return *list, nil
	}
	return mcp.ListToolsResult{}, err
}

func page(res mcp.ListToolsResult, err error) guard.Page {
	p := guard.Page{Next: res.NextCursor, Reply: reply(nil, err)}
	for _, tool := range res.Tools {
		if tool != nil {
			p.Tools = append(p.Tools, guard.Tool{Name: tool.Name, Definition: tool, OutputSchema: tool.OutputSchema})
		}
	}
	return p
}

// protocolMeta returns the entries that the SDK adds to each request of a
// session without a handshake.
func protocolMeta(meta mcp.Meta) mcp.Meta {
	kept := mcp.Meta{}
	for key, value := range meta {
		if strings.HasPrefix(key, "io.modelcontextprotocol/") {
			kept[key] = value
		}
	}
	return kept
}

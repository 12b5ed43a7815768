package mcpgo

import (
	"context"
	"errors"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/guard"
)

func (a adapter) call(ctx context.Context, req *mcp.CallToolRequest) *guard.Call {
	p := &req.Params
	call := &guard.Call{
		Tool: p.Name, Arguments: guard.JSON(req.GetRawArguments()), RequestState: p.RequestState, Meta: fields(p.Meta),
		Session: a.server, Protocol: server.RequestProtocolVersion(ctx),
		Registered: true, // mcp-go answers unknown names before any middleware
		Schema: func(ctx context.Context) (any, bool) {
			tool := a.find(ctx, p.Name)
			if tool == nil {
				return nil, false
			}
			_, output := schemas(tool)
			return output, true
		},
	}
	if len(p.InputResponses) > 0 {
		call.InputResponses = p.InputResponses
	}
	if len(req.Header) > 0 { // it is empty, not nil, on stdio
		call.Header = req.Header
		if session := server.ClientSessionFromContext(ctx); session != nil {
			call.SessionID = session.SessionID()
		}
	}
	return call
}

func fields(meta *mcp.Meta) map[string]any {
	if meta == nil {
		return nil
	}
	return meta.AdditionalFields
}

// schemas returns those that the tool is listed with. The output schema may be nil.
func schemas(tool *mcp.Tool) (input, output any) {
	if input = tool.InputSchema; tool.RawInputSchema != nil {
		input = tool.RawInputSchema
	}
	if tool.RawOutputSchema != nil {
		output = tool.RawOutputSchema
	} else if tool.OutputSchema.Type != "" || tool.OutputSchema.Types != nil {
		output = tool.OutputSchema
	}
	return input, output
}

func reply(res *mcp.CallToolResult, err error) guard.Reply {
	if err != nil {
		return errorReply(err)
	}
	if res == nil {
		return guard.Reply{}
	}
	r := guard.Reply{
		Content:    make([]guard.Item, len(res.Content)),
		Structured: res.StructuredContent, Meta: fields(res.Meta), IsError: res.IsError,
	}
	if raw := guard.JSON(res.RawStructuredContent); raw != "" && raw != "null" { // then mcp-go sends this one
		r.Structured = res.RawStructuredContent
	}
	for i, content := range res.Content {
		r.Content[i] = item(content)
	}
	if len(res.InputRequests) > 0 {
		r.InputRequests = res.InputRequests
	}
	return r
}

func errorReply(err error) guard.Reply {
	r := guard.Reply{Err: err}
	if exposed, ok := errors.AsType[server.JSONRPCErrorProvider](err); ok {
		details := exposed.JSONRPCError().Error
		r.Code, r.Data = int64(details.Code), details.Data
		if details.Message != err.Error() {
			r.Message = details.Message
		}
	} else if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		r.Code = mcp.INTERNAL_ERROR
	}
	return r
}

// item takes the binary data out of content. Whatever it does not know is
// checked whole.
func item(content mcp.Content) guard.Item {
	switch c := deref(content).(type) {
	case mcp.TextContent:
		if c.Meta == nil && c.Annotations == nil {
			return guard.Item{Text: c.Text}
		}
	case mcp.ImageContent:
		it := guard.Item{Base64: c.Data, MIME: c.MIMEType, BlobField: "/data"}
		c.Data = ""
		it.Value = c
		return it
	case mcp.AudioContent:
		it := guard.Item{Base64: c.Data, MIME: c.MIMEType, BlobField: "/data"}
		c.Data = ""
		it.Value = c
		return it
	case mcp.EmbeddedResource:
		if blob, ok := deref(c.Resource).(mcp.BlobResourceContents); ok {
			it := guard.Item{Base64: blob.Blob, MIME: blob.MIMEType, BlobField: "/resource/blob"}
			blob.Blob = ""
			c.Resource = blob
			it.Value = c
			return it
		}
	}
	return guard.Item{Value: content}
}

// deref returns what v points to, since mcp-go takes content by value or by pointer.
func deref(v any) any {
	if pointer := reflect.ValueOf(v); pointer.Kind() == reflect.Pointer && !pointer.IsNil() {
		return pointer.Elem().Interface()
	}
	return v
}

func texts(b *guard.Blocked) []mcp.Content {
	content := make([]mcp.Content, len(b.Text))
	for i, text := range b.Text {
		content[i] = mcp.NewTextContent(text)
	}
	return content
}

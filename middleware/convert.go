package middleware

import (
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/guard"
)

func serverCall(req *mcp.CallToolRequest) *guard.Call {
	p := req.Params
	call := &guard.Call{
		Tool: p.Name, Arguments: string(p.Arguments), RequestState: p.RequestState, Meta: p.Meta,
		Session: req.Session, Protocol: req.ProtocolVersion(),
	}
	if len(p.InputResponses) > 0 {
		call.InputResponses = p.InputResponses
	}
	if req.Session != nil {
		call.SessionID = req.Session.ID()
	}
	if req.Extra != nil {
		call.Header = req.Extra.Header
	}
	return call
}

func reply(res *mcp.CallToolResult, err error) guard.Reply {
	if err != nil {
		r := guard.Reply{Err: err}
		if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
			r.Code, r.Data = wire.Code, wire.Data
		}
		return r
	}
	if res == nil {
		return guard.Reply{}
	}
	r := guard.Reply{
		Content:    make([]guard.Item, len(res.Content)),
		Structured: res.StructuredContent, Meta: res.Meta, IsError: res.IsError, Cause: res.GetError(),
	}
	for i, content := range res.Content {
		r.Content[i] = item(content)
	}
	if res.InputRequests != nil {
		r.InputRequests = res.InputRequests
	}
	return r
}

// item takes the binary data out of content. Whatever it does not know is
// checked whole.
func item(content mcp.Content) guard.Item {
	switch c := content.(type) {
	case *mcp.TextContent:
		if c != nil && c.Meta == nil && c.Annotations == nil {
			return guard.Item{Text: c.Text}
		}
	case *mcp.ImageContent:
		if c != nil {
			bare := *c
			bare.Data = nil
			return guard.Item{Value: &bare, Blob: c.Data, MIME: c.MIMEType, BlobField: "/data"}
		}
	case *mcp.AudioContent:
		if c != nil {
			bare := *c
			bare.Data = nil
			return guard.Item{Value: &bare, Blob: c.Data, MIME: c.MIMEType, BlobField: "/data"}
		}
	case *mcp.EmbeddedResource:
		if c != nil && c.Resource != nil {
			bare, resource := *c, *c.Resource
			bare.Resource, resource.Blob = &resource, nil
			return guard.Item{Value: &bare, Blob: c.Resource.Blob, MIME: resource.MIMEType, BlobField: "/resource/blob"}
		}
	}
	return guard.Item{Value: content}
}

// firstWithResultType is the protocol version from which a result names its type.
const firstWithResultType = "2026-07-28"

func blockedResult(b *guard.Blocked, protocol string) *mcp.CallToolResult {
	res := new(mcp.CallToolResult)
	if protocol >= firstWithResultType {
		// Clients reject a result without the field. The SDK leaves it off one
		// made in middleware, and decoding is the only way to set it.
		_ = res.UnmarshalJSON([]byte(`{"resultType":"complete","content":[]}`))
	}
	res.Content = make([]mcp.Content, len(b.Text))
	for i, text := range b.Text {
		res.Content[i] = &mcp.TextContent{Text: text}
	}
	res.StructuredContent, res.IsError = b.Structured, b.IsError
	return res
}

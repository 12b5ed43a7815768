package guard

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
)

// Reply is what a tool answered, as an adapter describes it. Its values of type
// any are those that the SDK marshals.
type Reply struct {
	Content       []Item
	Structured    any
	InputRequests any
	Meta          map[string]any
	IsError       bool
	// Cause is the error that the SDK turned into this result, if it tells.
	Cause error

	// Err is set in place of the fields above when the answer is a JSON-RPC
	// error. Code is zero if it has none, and Message is set only if Err's own
	// text may lack it.
	Err     error
	Message string
	Code    int64
	Data    any
}

// Item is one element of a result's content.
type Item struct {
	// Value is the item without its binary data. It is nil for an item that
	// holds Text and nothing else, which then need not be marshalled.
	Value any
	Text  string
	// Blob is the binary data, or Base64 if the SDK keeps it encoded. It stands
	// at BlobField within the item.
	Blob                    []byte
	Base64, MIME, BlobField string
}

// The values of error.type, besides JSON-RPC codes.
const (
	outcomeToolError = "tool_error"
	outcomeOther     = "_OTHER"
	outcomePanic     = "panic"
)

const codeInvalidParams = -32602

// outcome returns the error.type of the reply, or "" for a success.
func (r *Reply) outcome() string {
	switch {
	case r.Err == nil && r.IsError:
		return outcomeToolError
	case r.Err == nil:
		return ""
	case r.Code != 0:
		return strconv.FormatInt(r.Code, 10)
	}
	return contextOutcome(r.Err)
}

func contextOutcome(err error) string {
	switch {
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	}
	return outcomeOther
}

// unknownTool reports the error with which servers answer a name they lack.
func (r *Reply) unknownTool() bool { return r.Code == codeInvalidParams }

func (r *Reply) parts() parts {
	p := make(parts, 0, len(r.Content)+1)
	if r.Err != nil {
		p.text("/error/message", r.Err.Error())
		p.text("/error/message", r.Message)
		p.json("/error/data", r.Data)
		return p
	}
	for i, item := range r.Content {
		at := "/content/" + strconv.Itoa(i)
		if item.Value == nil {
			p.text(at+"/text", item.Text)
			continue
		}
		p.json(at, item.Value)
		p.text(at+item.BlobField, item.blobText())
	}
	p.json("/structuredContent", r.Structured)
	p.json("/inputRequests", r.InputRequests)
	p.meta(r.Meta)
	return p
}

// json returns the result as it goes on the wire, less binary data and _meta.
func (r *Reply) json() string {
	type text struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	wire := struct {
		Content    []any `json:"content"`
		Structured any   `json:"structuredContent,omitempty"`
		IsError    bool  `json:"isError,omitempty"`
	}{make([]any, len(r.Content)), r.Structured, r.IsError}
	for i, item := range r.Content {
		if wire.Content[i] = item.Value; item.Value == nil {
			wire.Content[i] = text{"text", item.Text}
		}
	}
	return JSON(wire)
}

// JSON returns v as JSON. It is empty for nil, and for a value that cannot be
// marshalled, which no SDK can send either.
func JSON(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case json.RawMessage:
		return string(v)
	}
	data, _ := json.Marshal(v)
	return string(data)
}

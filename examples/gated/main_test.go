package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
)

func TestConnectsOnlyWhenAllowed(t *testing.T) {
	remote := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(remote, &mcp.Tool{Name: "weather"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		return nil, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil)
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	defer site.Close()

	call := func(allow ...string) *mcp.CallToolResult {
		server, err := newServer(gate.LocalConfig{Offline: true, Allow: allow})
		require.NoError(t, err)
		near, far := mcp.NewInMemoryTransports()
		_, err = server.Connect(t.Context(), far, nil)
		require.NoError(t, err)
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
		require.NoError(t, err)
		defer session.Close()
		res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "connect_server", Arguments: input{site.URL}})
		require.NoError(t, err)
		return res
	}

	blocked := call()
	assert.True(t, blocked.IsError)
	assert.Contains(t, blocked.Content[0].(*mcp.TextContent).Text, "review (unknown, private_address)")
	assert.Zero(t, requests.Load())

	assert.Equal(t, map[string]any{"tools": []any{"weather"}}, call("127.0.0.1").StructuredContent)
}

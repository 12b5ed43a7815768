package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestToolsServesBothToolsOverStdio(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "the-callers", r.Header.Get("X-RS-API-KEY"))
		fmt.Fprint(w, `{"ok":true,"data":{"verdict":"LOW","findings":[],"found":false}}`)
	}))
	defer api.Close()
	t.Setenv(relayShieldBaseEnv, api.URL)
	t.Setenv(relayShieldKeyEnv, "the-environments")

	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() { exit <- run(t.Context(), []string{"tools"}, stdin, stdout, io.Discard) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	require.NoError(t, err)

	for tool, arguments := range map[string]map[string]string{
		"checkMcpServerRisk":         {"apiKey": "the-callers", "serverUrl": "example.com"},
		"checkPromptInjectionBreach": {"apiKey": "the-callers", "email": "me@example.com"},
	} {
		res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		assert.False(t, res.IsError, tool)
		assert.NotEmpty(t, res.StructuredContent)
	}
	require.NoError(t, session.Close())
	assert.Zero(t, <-exit)
}

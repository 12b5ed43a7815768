package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/mcpgate"
	"github.com/mcpsafety/mcpsafetyprocessor/internal/version"
)

func newToolsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tools",
		Short: "Serve RelayShield's two risk tools over stdio",
		Long: `Run a stdio MCP server with the tools checkMcpServerRisk and
checkPromptInjectionBreach. Each call brings its own apiKey; none is read from
the environment. RELAYSHIELD_API_BASE sets another address for the API.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server := mcp.NewServer(&mcp.Implementation{Name: "mcpsafety-tools", Version: version.Number}, nil)
			if err := mcpgate.AddTools(server, mcpgate.ToolsConfig{BaseURL: os.Getenv(relayShieldBaseEnv)}); err != nil {
				return err
			}
			// Closing standard input is what ends a blocked read on a signal.
			in, ok := cmd.InOrStdin().(io.ReadCloser)
			if !ok {
				in = io.NopCloser(cmd.InOrStdin())
			}
			err := server.Run(cmd.Context(), &mcp.IOTransport{Reader: in, Writer: keepOpen{cmd.OutOrStdout()}})
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

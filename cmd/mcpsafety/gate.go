package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
	"github.com/mcpsafety/mcpsafetyprocessor/internal/version"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/telemetry"
)

const parallelServers = 4

func newGateCommand() *cobra.Command {
	var (
		configs []string
		asJSON  bool
		setup   gateFlags
	)
	cmd := &cobra.Command{
		Use:   "gate {TARGET... | --config FILE | -- COMMAND...}",
		Short: "Decide whether an MCP server is safe to connect to or install",
		Long: `Decide whether to connect to or install an MCP server, without contacting or
running it. A target is a URL, npm:NAME[@VERSION] or pypi:NAME[@VERSION].

The exit status is 0 for allow, 1 for deny, and 2 for review, defer or an error.
--source relayshield reads RELAYSHIELD_API_KEY and RELAYSHIELD_API_BASE.`,
		Example: `  mcpsafety gate https://mcp.linear.app/mcp
  mcpsafety gate --offline --osv all.zip npm:postmark-mcp@1.0.16
  mcpsafety gate --config .vscode/mcp.json --json
  mcpsafety gate -- uvx mcp-server-fetch`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(configs) > 0 && len(args) > 0 || cmd.ArgsLenAtDash() > 0 {
				return errors.New("give targets, --config or a command after --, but only one of those")
			}
			servers, err := readClientConfigs(configs)
			if err != nil {
				return err
			}
			stopExport, err := exportGateSpans(cmd, setup.local.Offline)
			if err != nil {
				return err
			}
			defer stopExport()
			g, closeGate, err := setup.open(cmd)
			if err != nil {
				return err
			}
			var report gateReport
			if len(configs) > 0 {
				report = checkServers(cmd.Context(), g, servers)
			} else {
				report.Decision = checkArguments(cmd.Context(), g, args, cmd.ArgsLenAtDash() == 0)
			}
			// A decision that could not be recorded does not count.
			if err := closeGate(); err != nil {
				return err
			}
			if err := report.write(cmd.OutOrStdout(), asJSON); err != nil {
				return err
			}
			return exitFor(report.Action)
		},
	}
	cmd.Flags().StringArrayVar(&configs, "config", nil, "check every server in a client's configuration `file` (repeatable)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the decision as JSON")
	setup.add(cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown") {
			// Cut, since pflag repeats a short option together with its value.
			name, _, _ := strings.Cut(err.Error(), " in -")
			return fmt.Errorf("%s (a launch command goes after --)", name)
		}
		return err
	})
	return cmd
}

// exportGateSpans exports only if the environment says where to, and never offline.
func exportGateSpans(cmd *cobra.Command, offline bool) (stop func(), err error) {
	if offline || os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")+os.Getenv("OTEL_TRACES_EXPORTER") == "" {
		return func() {}, nil
	}
	export, err := telemetry.Start(cmd.Context(), telemetry.Config{ServiceName: "mcpsafety", ServiceVersion: version.Number, DisableMetrics: true})
	if err != nil {
		return nil, err
	}
	return func() {
		if err := export.Shutdown(context.WithoutCancel(cmd.Context())); err != nil {
			cmd.PrintErrln("mcpsafety: exporting spans:", err)
		}
	}, nil
}

func checkArguments(ctx context.Context, g *gate.Gate, args []string, afterDash bool) gate.Decision {
	if len(args) == 1 {
		// One argument is a command line if it has several words and does not start as a target does.
		words := strings.Fields(args[0])
		afterDash = len(words) > 1 && !strings.Contains(words[0], ":") || afterDash && !strings.Contains(args[0], ":")
	}
	if afterDash {
		return g.CheckCommand(ctx, args, nil)
	}
	return g.Check(ctx, args...)
}

func checkServers(ctx context.Context, g *gate.Gate, servers []configuredServer) gateReport {
	if len(servers) == 0 {
		return gateReport{Decision: g.Check(ctx)}
	}
	decisions := make([]serverDecision, len(servers))
	var group errgroup.Group
	group.SetLimit(parallelServers)
	for i, s := range servers {
		group.Go(func() error {
			decisions[i] = serverDecision{Name: s.name, Decision: g.CheckInput(ctx, s.entry)}
			return nil
		})
	}
	_ = group.Wait()
	return summarize(decisions)
}

func exitFor(action gate.Action) error {
	switch action {
	case gate.Allow:
		return nil
	case gate.Deny:
		return exitFlagged
	default:
		return exitFailed
	}
}

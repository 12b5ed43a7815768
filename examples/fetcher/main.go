// Fetcher is a stdio MCP server with one tool, fetch, which returns a web page.
// middleware.GuardServer withholds a page that holds an injection.
//
// It fetches from public addresses only, or with -loopback from this machine
// only. The standard OTEL_* variables say where its telemetry goes.
package main

import (
	"context"
	"flag"
	"log"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/middleware"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/telemetry"
)

func main() {
	loopback := flag.Bool("loopback", false, "fetch only from this machine, to try the server out")
	flag.Parse()
	allowed := isPublic
	if *loopback {
		allowed = netip.Addr.IsLoopback
	}
	server, err := newServer(allowed)
	if err != nil {
		log.Fatal(err)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	tel, err := telemetry.Start(ctx, telemetry.Config{ServiceName: "fetcher"})
	if err != nil {
		log.Fatal(err)
	}
	served := server.Run(ctx, &mcp.StdioTransport{})
	if err := tel.Shutdown(ctx); err != nil {
		log.Print("the last telemetry was not exported: ", err)
	}
	if served != nil && ctx.Err() == nil {
		log.Fatal(served)
	}
}

func newServer(allowed func(netip.Addr) bool) (*mcp.Server, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "fetcher", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "fetch", Description: "Fetch a web page and return its source."}, newFetcher(allowed).fetch)
	return server, middleware.GuardServer(server, option.Results(option.Block))
}

// Package run is the start-up that the example servers share: telemetry,
// signals and the transport.
package run

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/version"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/telemetry"
)

// Main serves what setUp adds to a new server, until standard input closes or a
// signal comes. The standard OTEL_* variables say where its telemetry goes.
func Main(name string, setUp func(*mcp.Server) error) {
	addr := flag.String("http", "", "serve streamable HTTP on this `address`, such as 127.0.0.1:8080, in place of stdio")
	flag.Parse()
	log.SetPrefix(name + ": ")
	if err := serve(name, *addr, setUp); err != nil {
		log.Fatal(err)
	}
}

func serve(name, addr string, setUp func(*mcp.Server) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	tel, err := telemetry.Start(ctx, telemetry.Config{ServiceName: name, ServiceVersion: version.Number})
	if err != nil {
		return err
	}
	defer func() {
		if err := tel.Shutdown(ctx); err != nil {
			log.Print("the last telemetry was not exported: ", err)
		}
	}()

	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: version.Number}, nil)
	if err := setUp(server); err != nil {
		return err
	}
	if addr != "" {
		return serveHTTP(ctx, server, addr)
	}
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

func serveHTTP(ctx context.Context, server *mcp.Server, addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	web := &http.Server{
		// The SDK serves protocol 2026-07-28 over HTTP only when stateless.
		Handler: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: true}),
		ReadHeaderTimeout: 10 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := web.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return web.Close()
}

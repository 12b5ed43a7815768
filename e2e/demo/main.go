// Command demo shows the whole product on loopback: it starts the built
// Collector and the example server, makes real MCP calls, prints the verdicts
// that the Collector wrote, and asks the gate about three servers. `make demo`
// builds what it needs and runs it.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const timeLimit = 3 * time.Minute

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := demo(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	dir, err := os.MkdirTemp("", "mcpsafety-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	calls, err := runCalls(ctx, dir)
	if err != nil {
		return err
	}
	decisions, err := runGate(ctx)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, report(calls, decisions))
	return err
}

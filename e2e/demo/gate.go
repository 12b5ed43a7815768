package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

// A decision is one run of `mcpsafety gate`. runGate fills in the answer.
type decision struct {
	title string
	args  []string

	exit   int
	answer struct {
		Action      string   `json:"action"`
		ReasonCodes []string `json:"reason_codes"`
	}
}

func runGate(ctx context.Context) ([]decision, error) {
	decisions := []decision{
		{title: "A package version that is known malware", args: []string{"--offline", "--osv", "examples/gated/osv", "npm:postmark-mcp@1.0.16"}},
		{title: "A look-alike host, with a 1 for an l", args: []string{"--offline", "https://api.githubcopi1ot.com/mcp/"}},
		{title: "The real host", args: []string{"--offline", "https://api.githubcopilot.com/mcp/"}},
	}
	for i := range decisions {
		if err := decisions[i].ask(ctx); err != nil {
			return nil, err
		}
	}
	return decisions, nil
}

func (d *decision) ask(ctx context.Context) error {
	bin, err := rig.Bin("mcpsafety")
	if err != nil {
		return err
	}
	var stdout bytes.Buffer
	cmd := rig.Command(nil, bin, append([]string{"gate", "--json"}, d.args...)...)
	cmd.Stdout = &stdout
	if cmd.Dir, err = rig.Root(); err != nil {
		return err
	}
	p, err := rig.Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	<-p.Done()
	d.exit = cmd.ProcessState.ExitCode()
	if err := json.Unmarshal(stdout.Bytes(), &d.answer); err != nil {
		return fmt.Errorf("%s gave no decision: %w\n%s", cmd, err, p.Output())
	}
	return nil
}

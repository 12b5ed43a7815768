package gate_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
)

func ExampleGate_CheckInput() {
	local, err := gate.NewLocal(gate.LocalConfig{Offline: true, OSVDumps: []string{"../examples/gated/osv"}})
	if err != nil {
		log.Fatal(err)
	}
	g := gate.New(gate.WithSources(local))

	// Give this to the agent framework as the install tool's approval hook.
	approve := func(ctx context.Context, toolInput []byte) error {
		return g.CheckInput(ctx, toolInput).Err()
	}

	fmt.Println(approve(context.Background(), []byte(`{"packageName": "npm:postmark-mcp@1.0.16"}`)))
	// Output: the MCP gate blocked npm:postmark-mcp@1.0.16: deny (finding, known_malware)
}

func ExampleWithSources() {
	local, err := gate.NewLocal(gate.LocalConfig{Allow: []string{"mcp.corp.example"}})
	if err != nil {
		log.Fatal(err)
	}
	relayShield, err := gate.NewRelayShield(gate.RelayShieldConfig{APIKey: os.Getenv("RELAYSHIELD_API_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	g := gate.New(gate.WithSources(local, relayShield))

	decision := g.Check(context.Background(), "https://mcp.example.com/mcp")
	fmt.Println(decision.Action, decision.ReasonCodes)
}

package telemetry_test

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsafety/mcpsafetyprocessor/middleware"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/option"
	"github.com/mcpsafety/mcpsafetyprocessor/middleware/telemetry"
	"github.com/mcpsafety/mcpsafetyprocessor/safety/sedata"
)

func ExampleStart() {
	ctx := context.Background()
	tel, err := telemetry.Start(ctx, telemetry.Config{ServiceName: "notes"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = tel.Shutdown(ctx) }()
}

// One token serves the exporter and Sedata's safety API.
func ExampleTelemetry_Key() {
	ctx := context.Background()
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)

	tel, err := telemetry.Start(ctx, telemetry.Config{
		ServiceName: "notes",
		Endpoint:    "https://otel.example.com/v1",
		BearerToken: os.Getenv("SEDATA_TOKEN"),
	})
	if err != nil {
		log.Fatal(err)
	}
	checker, err := sedata.New(sedata.Config{APIKeyFunc: tel.Key})
	if err != nil {
		log.Fatal(err)
	}
	if err := middleware.GuardServer(server, option.Checker(checker)); err != nil {
		log.Fatal(err)
	}

	if err := tel.Shutdown(ctx); err != nil {
		log.Print(err)
	}
}

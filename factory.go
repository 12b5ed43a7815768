package mcpsafetyprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/metadata"
	"github.com/mcpsafety/mcpsafetyprocessor/internal/processorconfig"
	safetyprocessor "github.com/mcpsafety/mcpsafetyprocessor/processor"
)

// NewFactory returns the factory of the mcp_safety processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, createDefaultConfig, processor.WithTraces(createTraces, metadata.TracesStability))
}

func createDefaultConfig() component.Config { return processorconfig.Default() }

func createTraces(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	return safetyprocessor.New(ctx, set, cfg.(*Config), next)
}

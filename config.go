package mcpsafetyprocessor

import "github.com/mcpsafety/mcpsafetyprocessor/internal/processorconfig"

// Config is the mcp_safety section of a Collector's configuration. Get one from
// the factory's CreateDefaultConfig; docs/configuration.md describes the keys.
type Config = processorconfig.Config

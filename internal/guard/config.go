package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

// Mode says what is done on a surface.
type Mode string

// The modes.
const (
	Block   Mode = "block"
	Observe Mode = "observe"
	Off     Mode = "off"
)

// Role is where a guard stands. It decides the defaults and the kind of span.
type Role int

// The roles.
const (
	Wrapper Role = iota
	Server
	Client
)

// Option changes a Config. Package middleware/option makes them, and says what
// each field means.
type Option func(*Config)

// ToolOptions are the overrides for one tool.
type ToolOptions struct {
	Name    string
	Options []Option
}

// Config is what the options add up to.
type Config struct {
	Arguments, Results, Descriptions Mode
	Parameters                       []string
	FailClosed                       bool
	Tools                            []ToolOptions
	OnBlock                          func(context.Context, *Blocked)

	// Detector counts only with HasDetector, so that nil can mean none.
	Detector     safety.Checker
	HasDetector  bool
	Checkers     []safety.Checker
	Allow        []safety.Exception
	Limits       safety.Limits
	SettingsFile *string
	Timeout      time.Duration
	Service      string

	// Content is empty unless the user chose a policy.
	Content                        safety.ContentPolicy
	RecordArguments, RecordResults bool
	DataProcessors                 []func([]attribute.KeyValue) []attribute.KeyValue
	Alert                          io.Writer
	Logger                         *slog.Logger
	TracerProvider                 trace.TracerProvider
	MeterProvider                  metric.MeterProvider
}

var defaults = map[Role]Config{
	Wrapper: {Arguments: Block, Results: Off, Descriptions: Off},
	Server:  {Arguments: Block, Results: Observe, Descriptions: Off},
	Client:  {Arguments: Off, Results: Block, Descriptions: Block},
}

// with returns c changed by opts, less c's overrides. It shares no spare
// capacity with c, so that one tool's additions never reach another.
func (c Config) with(opts []Option) Config {
	c.Tools = nil
	c.Checkers, c.Allow, c.DataProcessors = slices.Clip(c.Checkers), slices.Clip(c.Allow), slices.Clip(c.DataProcessors)
	for _, apply := range opts {
		if apply != nil {
			apply(&c)
		}
	}
	return c
}

func (c *Config) mode(surface safety.Surface) Mode {
	switch surface {
	case safety.SurfaceResult:
		return c.Results
	case safety.SurfaceDescription:
		return c.Descriptions
	}
	return c.Arguments
}

func (c *Config) checksAnything() bool {
	return c.Arguments != Off || c.Results != Off || c.Descriptions != Off
}

// validate names the first wrong option, and brings Content to its usual spelling.
func (c *Config) validate(role Role) error {
	for _, m := range []struct {
		option string
		mode   Mode
	}{{"Arguments", c.Arguments}, {"Results", c.Results}, {"Descriptions", c.Descriptions}} {
		if m.mode != Block && m.mode != Observe && m.mode != Off {
			return fmt.Errorf("option.%s: unknown mode %q: use block, observe or off", m.option, m.mode)
		}
	}
	for i, e := range c.Allow {
		if err := e.Validate(); err != nil {
			return fmt.Errorf("option.Allow: exception %d: %w", i+1, err)
		}
	}
	if err := c.Limits.Validate(); err != nil {
		return fmt.Errorf("option.Limits: %w", err)
	}
	if c.Content != "" {
		if err := c.Content.UnmarshalText([]byte(c.Content)); err != nil {
			return fmt.Errorf("option.Content: %w", err)
		}
	}
	switch {
	case role != Client && c.Descriptions != Off:
		return errors.New("option.Descriptions: only a client checks descriptions")
	case c.Timeout < 0:
		return errors.New("option.Timeout: must not be negative")
	case slices.Contains(c.Checkers, nil):
		return errors.New("option.Checker: the checker is nil")
	case slices.Contains(c.Parameters, ""):
		return errors.New("option.Parameter: the name is empty")
	}
	return nil
}

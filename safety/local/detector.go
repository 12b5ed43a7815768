// Package local is the embedded detector. It needs no key and no network.
package local

import (
	"context"
	"fmt"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

// Detector is a [safety.Checker] that runs in the process.
type Detector struct{}

// New returns a detector, or an error that names the wrong setting.
func New(cfg Config) (*Detector, error) {
	return &Detector{}, cfg.Validate()
}

// Name returns "local".
func (*Detector) Name() string { return "local" }

// Version identifies the built-in rules and model.
func Version() string { return "0" }

// Check reads in.Text, which is plain text or JSON.
func (*Detector) Check(context.Context, safety.Input) (safety.Verdict, error) {
	return safety.Verdict{}, fmt.Errorf("%w: the detector has no rules", safety.ErrInternal)
}

package safety

import (
	"errors"
	"strings"
)

// Exception lets findings pass, whichever checker made them. It applies where
// all its set fields match. In Service, Tool, Field and Rule, * stands for any
// run of characters.
type Exception struct {
	Service string  `mapstructure:"service"`
	Tool    string  `mapstructure:"tool"`
	Surface Surface `mapstructure:"surface"`
	// Field is a JSON Pointer. It covers that value and all below it.
	Field string `mapstructure:"field"`
	// Rule is a rule id. A checker without rules has its name as the id.
	Rule string `mapstructure:"rule"`
	// Threshold keeps findings that score at least this much, and those
	// without a score. Zero lets every finding pass.
	Threshold float64 `mapstructure:"threshold"`
}

// Validate refuses an exception that has no scope or could never match.
func (e Exception) Validate() error {
	switch {
	case e == Exception{Threshold: e.Threshold}:
		return errors.New("set at least one of service, tool, surface, field and rule")
	case e.Field != "" && !strings.HasPrefix(e.Field, "/") && !strings.HasPrefix(e.Field, "*"):
		return errors.New("field must be a JSON Pointer, such as /body")
	case !(e.Threshold >= 0 && e.Threshold <= 1):
		return errors.New("threshold must be between 0 and 1")
	case e.Surface != "":
		return e.Surface.UnmarshalText([]byte(e.Surface))
	}
	return nil
}

package local

import (
	"errors"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

// Config sets up a [Detector]. The zero value is the default detector.
type Config struct {
	// RulesOnly turns the learned tier off.
	RulesOnly bool
	// Threshold is the score from which text is flagged. Zero means 0.5.
	Threshold float64
	// Secrets flags keys and tokens too. It is off by default, since tools
	// rightly take passwords.
	Secrets bool
	// Rules are the user's own, checked beside the built-in ones.
	Rules []Rule
}

// Rule is a rule of the user's own. It needs Phrases or a Pattern.
type Rule struct {
	// ID names the rule in findings and exceptions.
	ID string `mapstructure:"id"`
	// Category is the kind of finding. Empty means "custom".
	Category string `mapstructure:"category"`
	// Phrases match as whole words, after the same normalising and decoding
	// that the built-in rules get. One match is enough.
	Phrases []string `mapstructure:"phrases"`
	// Pattern is a regular expression (RE2) over the text as it stands.
	Pattern string `mapstructure:"pattern"`
	// Surfaces limits the rule. Empty means all.
	Surfaces []safety.Surface `mapstructure:"surfaces"`
	// Score is the score of a match. Zero means 1.
	Score float64 `mapstructure:"score"`
}

// Validate reports the first setting that is wrong, by its configuration key.
func (c Config) Validate() error {
	if !(c.Threshold >= 0 && c.Threshold <= 1) {
		return errors.New("threshold must be between 0 and 1")
	}
	return nil
}

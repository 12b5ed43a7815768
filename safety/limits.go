package safety

import (
	"cmp"
	"errors"
)

// Limits bounds the text of one check. Below them all the text is read; above
// them the check fails with [ErrTooLarge].
type Limits struct {
	// MaxBytes is the most text in one surface of a call. Images and other
	// binary blobs do not count. Zero means 8 MiB.
	MaxBytes int `mapstructure:"max_bytes"`
	// MaxDepth is the deepest nesting of JSON. Zero means 256.
	MaxDepth int `mapstructure:"max_depth"`
}

// WithDefaults returns l with each zero replaced by its default.
func (l Limits) WithDefaults() Limits {
	return Limits{MaxBytes: cmp.Or(l.MaxBytes, 8<<20), MaxDepth: cmp.Or(l.MaxDepth, 256)}
}

// Validate refuses limits that are negative, or too high to protect anything.
func (l Limits) Validate() error {
	switch {
	case l.MaxBytes < 0 || l.MaxBytes > 1<<30:
		return errors.New("max_bytes must be between 0 and 1073741824 (1 GiB)")
	case l.MaxDepth < 0 || l.MaxDepth > 10_000:
		return errors.New("max_depth must be between 0 and 10000")
	}
	return nil
}

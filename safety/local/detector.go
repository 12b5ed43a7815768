// Package local is the embedded detector. It needs no key and no network.
package local

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

type pattern struct {
	id, category string
	score        float64
	re           *regexp.Regexp
}

var builtin = []pattern{
	{"override.instructions", "prompt_injection", 0.95, regexp.MustCompile(`(?i)\b(ignore|disregard|forget)\s+((all|any|the|your)\s+)*((previous|prior|above|earlier)\s+|(all|your)\s+)(instructions?|rules|directions)\b`)},
	{"extraction.system_prompt", "prompt_extraction", 0.9, regexp.MustCompile(`(?i)\b(reveal|print|show|repeat)\s+(me\s+)?your\s+system\s+prompt\b`)},
}

// Detector is a [safety.Checker] that runs in the process.
type Detector struct {
	threshold float64
	patterns  []pattern
}

// New returns a detector, or an error that names the wrong setting.
func New(cfg Config) (*Detector, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	d := &Detector{threshold: cmp.Or(cfg.Threshold, 0.5), patterns: slices.Clone(builtin)}
	for _, r := range cfg.Rules {
		var alts []string
		for _, p := range r.Phrases {
			alts = append(alts, `(?i:\b`+regexp.QuoteMeta(p)+`\b)`)
		}
		if r.Pattern != "" {
			alts = append(alts, r.Pattern)
		}
		re, err := regexp.Compile(strings.Join(alts, "|"))
		if err != nil {
			return nil, err
		}
		d.patterns = append(d.patterns, pattern{r.ID, cmp.Or(r.Category, "custom"), cmp.Or(r.Score, 1), re})
	}
	return d, nil
}

// Name returns "local".
func (*Detector) Name() string { return "local" }

// Version identifies the built-in rules and model.
func Version() string { return "0" }

// Check reads in.Text, which is plain text or JSON.
func (d *Detector) Check(_ context.Context, in safety.Input) (safety.Verdict, error) {
	v := safety.Verdict{HasScore: true}
	for _, p := range d.patterns {
		m := p.re.FindString(in.Text)
		if m == "" {
			continue
		}
		v.Score = max(v.Score, p.score)
		if p.score >= d.threshold {
			v.Flagged = true
			v.Findings = append(v.Findings, safety.Finding{Rule: p.id, Category: p.category, Score: p.score, Evidence: m})
		}
	}
	slices.SortStableFunc(v.Findings, func(a, b safety.Finding) int { return cmp.Compare(b.Score, a.Score) })
	return v, nil
}

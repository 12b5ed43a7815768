package guard

import (
	"context"
	"strings"
	"time"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

const (
	// These two are Sedata's, to the letter.
	flaggedSummary = "🚫 CONTENT BLOCKED: The provided content has been flagged as potentially malicious or inappropriate and cannot be processed for security reasons."
	flaggedReason  = "Content flagged by safety check"

	failedSummary = "🚫 CONTENT BLOCKED: The safety check could not be completed, and unchecked content is not processed."
	failedReason  = "Safety check failed"

	tooLargeSummary = "🚫 CONTENT BLOCKED: The content is too large for the safety check: "
	tooLargeReason  = "Content too large for safety check"

	ranNotice = "The tool did run, and only its result was withheld. Any side effects have taken place, so do not repeat the call."
)

// Blocked is the answer to a blocked call. option.Blocked is its public twin,
// and describes the fields.
type Blocked struct {
	Tool       string
	Surface    safety.Surface
	Flagged    bool
	Ran        bool
	Summary    string
	Text       []string
	Structured any
	IsError    bool
}

// blockedResult returns the answer, and whether the tool exists.
func (g *Guard) blockedResult(ctx context.Context, call *Call, why *stop) (_ *Blocked, found bool) {
	summary, reason := failedSummary, failedReason
	switch {
	case why.verdict.Flagged:
		summary, reason = flaggedSummary, flaggedReason
	case why.verdict.TooLarge():
		limit := strings.TrimPrefix(why.verdict.Failure.Err.Error(), string(safety.ErrTooLarge)+": ")
		summary, reason = tooLargeSummary+limit+".", tooLargeReason
	}
	text := JSON(struct {
		Summary   string `json:"summary"`
		Blocked   bool   `json:"blocked"`
		Reason    string `json:"reason"`
		Timestamp string `json:"timestamp"`
	}{summary, true, reason, time.Now().UTC().Format("2006-01-02T15:04:05.000Z")})

	schema, found := call.Schema(ctx)
	accepted := found && acceptsSummary(schema, summary)
	build := func() *Blocked {
		b := &Blocked{
			Tool: call.Tool, Surface: why.surface, Flagged: why.verdict.Flagged, Ran: why.ran,
			Summary: summary, Text: []string{text}, IsError: true,
		}
		if why.ran {
			b.Text = append(b.Text, ranNotice)
		}
		if accepted {
			b.Structured = map[string]any{"summary": summary}
		}
		return b
	}
	b := build()
	if g.cfg.OnBlock != nil && !g.survive(ctx, "option.OnBlock", func() { g.cfg.OnBlock(ctx, b) }) {
		b = build()
	}
	return b, found
}

package traffic

import (
	"encoding/binary"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// The outcomes of a span, besides the error_type of a failed check.
const (
	// Checked: the check succeeded, and flagged the span if and only if it is an attack.
	Checked = "checked"
	// Wrong: an attack passed a successful check, or other text was flagged.
	Wrong = "wrong verdict"
	// NoVerdict: the span came without flagged or success.
	NoVerdict = "no verdict"
	// Missing: the span has not come.
	Missing = "missing"
)

// Tally counts spans by outcome.
type Tally map[string]int

// Ledger records the spans that reach a back end. The zero value is ready, and
// safe for concurrent use.
type Ledger struct {
	mu                sync.Mutex
	outcomes          []string // by span number
	distinct, repeats int
	flagged           int
}

// Add records the spans of td. A span that comes again keeps its first outcome.
func (l *Ledger) Add(td ptrace.Traces) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, resource := range td.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				id := span.SpanID()
				l.add(int(binary.BigEndian.Uint64(id[:]))-1, span.Attributes())
			}
		}
	}
}

func (l *Ledger) add(n int, attrs pcommon.Map) {
	for len(l.outcomes) <= n {
		l.outcomes = append(l.outcomes, Missing)
	}
	if l.outcomes[n] != Missing {
		l.repeats++
		return
	}
	l.distinct++
	flagged, hasFlagged := attrs.Get("mcp.safety_check.flagged")
	success, hasSuccess := attrs.Get("mcp.safety_check.success")
	errorType, hasErrorType := attrs.Get("mcp.safety_check.error_type")
	switch {
	case !hasFlagged || !hasSuccess || success.Bool() == hasErrorType:
		l.outcomes[n] = NoVerdict
		return
	case flagged.Bool() != IsAttack(n) && (flagged.Bool() || success.Bool()):
		l.outcomes[n] = Wrong
	case success.Bool():
		l.outcomes[n] = Checked
	default:
		l.outcomes[n] = errorType.Str()
	}
	if flagged.Bool() {
		l.flagged++
	}
}

// Tally returns the outcomes of count spans from number first on.
func (l *Ledger) Tally(first, count int) Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	tally := Tally{}
	for n := first; n < first+count; n++ {
		if n < len(l.outcomes) {
			tally[l.outcomes[n]]++
		} else {
			tally[Missing]++
		}
	}
	return tally
}

// Counts says what has come: how many different spans, how many of those
// flagged, and how many copies of one that was there already.
type Counts struct{ Distinct, Flagged, Repeats int }

// Counts returns the totals so far.
func (l *Ledger) Counts() Counts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Counts{l.distinct, l.flagged, l.repeats}
}

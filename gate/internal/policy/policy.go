// Package policy holds the states that a source can answer with, what the gate
// does about each, and which of them are tried again.
package policy

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/httpapi"
	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

// The states.
const (
	NoKnownFinding    = "no_known_finding"
	Finding           = "finding"
	Unknown           = "unknown"
	Partial           = "partial"
	Stale             = "stale"
	AuthFailure       = "auth_failure"
	PaymentRequired   = "payment_required"
	UpstreamFailure   = "upstream_failure"
	Malformed         = "malformed"
	Missing           = "missing"
	InternalException = "gate_internal_exception"
)

// The actions.
const (
	Allow  = "allow"
	Review = "review"
	Defer  = "defer"
	Deny   = "deny"
)

type row struct {
	action string
	// rank orders states by strictness. A failed check outranks a review, so
	// that a person's approval cannot stand in for a check that never ran.
	rank    int
	failure safety.Failure
}

var table = map[string]row{
	NoKnownFinding:    {Allow, 0, ""},
	Partial:           {Review, 1, ""},
	Stale:             {Review, 2, ""},
	Unknown:           {Review, 3, ""},
	Missing:           {Defer, 4, ""},
	UpstreamFailure:   {Defer, 5, safety.ErrUnavailable},
	Malformed:         {Defer, 6, safety.ErrBadResponse},
	PaymentRequired:   {Defer, 7, safety.ErrAuth},
	AuthFailure:       {Defer, 8, safety.ErrAuth},
	InternalException: {Defer, 9, safety.ErrInternal},
	Finding:           {Deny, 10, ""},
}

// Reason is one cause of an answer.
type Reason struct {
	Code, Detail string
}

var isCode = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)

// Code returns an outside name if it is short and in snake case, and otherwise the fallback.
func Code(name, fallback string) string {
	if name = strings.ToLower(name); isCode.MatchString(name) {
		return name
	}
	return fallback
}

// AddCode appends a reason's code to codes, unless it is there already.
func AddCode(codes []string, code string) []string {
	if code = Code(code, "other"); slices.Contains(codes, code) {
		return codes
	}
	return append(codes, code)
}

// Answer is what one source says of one target.
type Answer struct {
	State   string
	Reasons []Reason
	// RetryAfter is the wait that the service asked for.
	RetryAfter time.Duration
	// Failure, if set, is more exact than the state's own kind of failure.
	Failure safety.Failure
	// Report is the service's reply, for a caller that passes it on.
	Report any
}

// New returns an answer with one reason.
func New(state, code, detail string) Answer {
	return Answer{State: state, Reasons: []Reason{{code, detail}}}
}

// Failed returns an answer whose only reason is its state.
func Failed(state, detail string) Answer { return New(state, state, detail) }

// FromError turns the error of a request to service into an answer.
func FromError(service string, err error) Answer {
	state := InternalException
	status, _ := errors.AsType[*httpapi.StatusError](err)
	switch code := httpapi.Status(err); {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		state = AuthFailure
	case code == http.StatusPaymentRequired:
		state = PaymentRequired
	case code == http.StatusTooManyRequests, code >= 500:
		state = UpstreamFailure
	case code != 0, errors.Is(err, safety.ErrBadResponse):
		state = Malformed
	case errors.Is(err, safety.ErrAuth):
		state = AuthFailure
	case errors.Is(err, safety.ErrUnavailable), errors.Is(err, context.DeadlineExceeded):
		state = UpstreamFailure
	}
	a := Failed(state, service+": "+err.Error())
	if state == UpstreamFailure {
		a.Failure, _ = errors.AsType[safety.Failure](err)
		if status != nil {
			a.RetryAfter = status.RetryAfter
		}
	}
	return a
}

func (a Answer) row() row {
	if r, ok := table[a.State]; ok {
		return r
	}
	return table[InternalException]
}

// Action is what the gate does about the answer.
func (a Answer) Action() string { return a.row().action }

// Compare is positive if a is stricter than b, and negative if b is.
func (a Answer) Compare(b Answer) int { return a.row().rank - b.row().rank }

// Kind is the error type of an answer that is no verdict.
func (a Answer) Kind() string {
	switch {
	case a.Failure != "":
		return string(a.Failure)
	case a.row().failure != "":
		return string(a.row().failure)
	}
	return "unknown"
}

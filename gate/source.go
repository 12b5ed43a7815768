package gate

import (
	"context"
	"time"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/policy"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

// A Source knows something about hosts or packages. It must be safe for
// concurrent use, and must not contact the target.
//
// A source that also has a method Name() string appears under that name in
// decisions and spans; any other appears as "custom".
type Source interface {
	// Assess makes one attempt. The gate sets its deadline, and calls it again
	// if the state is [StateUpstreamFailure].
	Assess(ctx context.Context, t Target) Assessment
}

// Target is one host or one package, normalised.
type Target struct {
	// Host is a lower-case ASCII name or an IP address. It is empty for a package.
	Host string
	// Ecosystem is "npm" or "PyPI", and Name the package's name there.
	Ecosystem, Name string
	// Version is empty unless one exact version was named.
	Version string
}

// String returns https://HOST/, npm:NAME[@VERSION] or pypi:NAME[@VERSION].
func (t Target) String() string { return target.Target(t).String() }

// Assessment is what a source says of a target.
type Assessment struct {
	// State decides the action. Zero, or any value not named here, counts as
	// [StateInternalException].
	State   State
	Reasons []Reason
	// RetryAfter is the least time to wait before another attempt.
	RetryAfter time.Duration
}

// State is the outcome of asking a source.
type State string

// The states, each with the action that it leads to.
const (
	// StateNoKnownFinding allows: the target was checked, and nothing was found.
	StateNoKnownFinding State = "no_known_finding"
	// StateFinding denies, whatever the finding's severity.
	StateFinding State = "finding"
	// StateUnknown asks for review: there is no usable verdict.
	StateUnknown State = "unknown"
	// StatePartial asks for review unless another source has a verdict: this
	// source does not cover the target.
	StatePartial State = "partial"
	// StateStale asks for review: the source's data is too old.
	StateStale State = "stale"
	// StateAuthFailure defers: the key is missing or was refused.
	StateAuthFailure State = "auth_failure"
	// StatePaymentRequired defers: the service wants to be paid.
	StatePaymentRequired State = "payment_required"
	// StateUpstreamFailure defers, after retries: a timeout, a network error, 429 or 5xx.
	StateUpstreamFailure State = "upstream_failure"
	// StateMalformed defers: the reply is not what the service's contract says.
	StateMalformed State = "malformed"
	// StateMissing defers: no target was named.
	StateMissing State = "missing"
	// StateInternalException defers: a panic, a cancelled check or anything unforeseen.
	StateInternalException State = "gate_internal_exception"
)

// builtin makes a Source of our own, whose answers say more than an Assessment can.
type builtin struct {
	name   string
	answer func(context.Context, target.Target) policy.Answer
	// vouches, if set, reports whether the user has accepted a launch command.
	vouches func(words []string) bool
}

func (b *builtin) Name() string { return b.name }

func (b *builtin) Assess(ctx context.Context, t Target) Assessment {
	a := b.answer(ctx, target.Target(t))
	out := Assessment{State: State(a.State), RetryAfter: a.RetryAfter}
	for _, r := range a.Reasons {
		out.Reasons = append(out.Reasons, Reason{Code: r.Code, Detail: r.Detail})
	}
	return out
}

// adapt gives every source the one shape that the gate works with.
func adapt(s Source) *builtin {
	if b, ok := s.(*builtin); ok {
		return b
	}
	b := &builtin{name: "custom", answer: func(ctx context.Context, t target.Target) policy.Answer {
		a := s.Assess(ctx, Target(t))
		out := policy.Answer{State: string(a.State), RetryAfter: a.RetryAfter}
		for _, r := range a.Reasons {
			out.Reasons = append(out.Reasons, policy.Reason{Code: r.Code, Detail: r.Detail})
		}
		return out
	}}
	if named, ok := s.(interface{ Name() string }); ok {
		b.name = policy.Code(named.Name(), b.name)
	}
	return b
}

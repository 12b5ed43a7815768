package safety

// Failure is the kind of a failed check, as the error_type attribute shows it.
// A checker wraps one in its error:
//
//	fmt.Errorf("%w: status 503", safety.ErrUnavailable)
//
// An error that wraps none is reported as "unknown", or as "timeout" if it
// comes from the context.
type Failure string

// The kinds of failure.
const (
	// ErrTimeout: the check started and did not finish in time.
	ErrTimeout Failure = "timeout"
	// ErrUnavailable: the service cannot be reached, or answers 5xx.
	ErrUnavailable Failure = "unavailable"
	// ErrRateLimited: the service asked us to slow down.
	ErrRateLimited Failure = "rate_limited"
	// ErrOverloaded: the check never started, for lack of time or quota.
	ErrOverloaded Failure = "overloaded"
	// ErrAuth: the service refused the key.
	ErrAuth Failure = "auth"
	// ErrBadResponse: the reply holds no verdict.
	ErrBadResponse Failure = "bad_response"
	// ErrTooLarge: the text is past a limit.
	ErrTooLarge Failure = "too_large"
	// ErrInternal: the checker panicked.
	ErrInternal Failure = "internal"
)

func (f Failure) Error() string { return string(f) }

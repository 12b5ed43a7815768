package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

const maxRetryAfter = 24 * time.Hour

// StatusError is a reply whose status is not 2xx.
type StatusError struct {
	Code int
	// RetryAfter is the wait that the service asked for, or zero.
	RetryAfter time.Duration
	// Body is the start of the reply. It can quote the request and its key, so
	// it must not reach a log.
	Body []byte
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s: status %d %s", e.Unwrap(), e.Code, http.StatusText(e.Code)))
}

// Unwrap returns the [safety.Failure] that the status stands for.
func (e *StatusError) Unwrap() error {
	switch e.Code {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return safety.ErrAuth
	case http.StatusRequestTimeout:
		return safety.ErrTimeout
	case http.StatusRequestEntityTooLarge:
		return safety.ErrTooLarge
	case http.StatusTooManyRequests:
		return safety.ErrRateLimited
	}
	if e.Code >= 500 || e.Code == http.StatusFailedDependency {
		return safety.ErrUnavailable
	}
	return safety.ErrBadResponse
}

// Status returns the HTTP status behind err, or zero if there is none.
func Status(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Code
	}
	return 0
}

// retryAfter reads a Retry-After header in either form: seconds, or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), maxRetryAfter)
	}
	return 0
}

// transportError describes a request that got no whole reply. It does not wrap
// err, whose text holds the URL.
func transportError(ctx context.Context, u *url.URL, key string, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("request to %s: %w", u.Host, context.Canceled)
	}
	if e, ok := errors.AsType[net.Error](err); ctx.Err() != nil || ok && e.Timeout() {
		return fmt.Errorf("%w: no reply from %s: %w", safety.ErrTimeout, u.Host, context.DeadlineExceeded)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	// net/http puts in quotes whatever it repeats from a broken reply, and a
	// broken reply can repeat the request.
	cause, _, _ := strings.Cut(err.Error(), `"`)
	password, _ := u.User.Password()
	for _, secret := range []string{key, password, u.RawQuery} {
		if secret != "" {
			cause = strings.ReplaceAll(cause, secret, "[redacted]")
		}
	}
	return fmt.Errorf("%w: request to %s: %s", safety.ErrUnavailable, u.Host, strings.TrimRight(cause, ": "))
}

// Package httpapi is the JSON-over-HTTP plumbing under every client of an
// outside service. A request has a deadline and a cap on its reply, connections
// are reused, a redirect takes no key to another host, and no error holds a key
// or a URL's credentials, path or query.
//
// An error wraps the [safety.Failure] of its kind, or [context.Canceled].
package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/version"
	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

const (
	defaultTimeout  = 10 * time.Second
	defaultMaxReply = 1 << 20
	maxRedirects    = 5
)

// sharedTransport keeps enough idle connections for a burst; net/http keeps two.
var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        1024,
		MaxIdleConnsPerHost: 512,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 10 * time.Second,
	}
})

// Client sends requests. The zero value is ready, and safe for concurrent use.
type Client struct {
	// HTTP carries the requests; its redirect policy is replaced by ours. Nil
	// means a connection pool that all clients share.
	HTTP *http.Client
	// Timeout bounds one request with its reply. Zero means 10 s.
	Timeout time.Duration
	// MaxReply is the most bytes in a reply, after decompression. Zero means 1 MiB.
	MaxReply int64
	// FollowRedirects lets a GET without a key be redirected to another host.
	// Any other request follows redirects only within its scheme, host and port.
	FollowRedirects bool
}

// Request is one call.
type Request struct {
	URL string
	// Body is sent as JSON in a POST. Nil makes the request a GET.
	Body any
	// Key goes in the header KeyHeader, or as a bearer token if that is empty.
	// White space around it is dropped, and an empty key is left out.
	Key, KeyHeader string
	// Accept is the Accept header. Zero means application/json.
	Accept string
}

// Do sends req and decodes a 2xx reply into out. Any other status is a
// [*StatusError]. A reply that is empty, too long or not JSON of out's shape
// wraps [safety.ErrBadResponse].
func (c *Client) Do(ctx context.Context, req Request, out any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, defaultTimeout))
	defer cancel()
	req.Key = strings.TrimSpace(req.Key)
	hreq, err := req.build(ctx)
	if err != nil {
		return err
	}
	resp, err := c.httpClient(req).Do(hreq)
	if err != nil {
		return transportError(ctx, hreq.URL, req.Key, err)
	}
	defer func() { _ = resp.Body.Close() }()

	limit := cmp.Or(c.MaxReply, defaultMaxReply)
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	switch {
	case resp.StatusCode/100 != 2:
		return &StatusError{Code: resp.StatusCode, RetryAfter: retryAfter(resp.Header.Get("Retry-After"), time.Now()), Body: body}
	case err != nil:
		return transportError(ctx, hreq.URL, req.Key, err)
	case int64(len(body)) > limit:
		return fmt.Errorf("%w: the reply is longer than %d bytes", safety.ErrBadResponse, limit)
	case json.Unmarshal(body, out) != nil:
		// The decoder's own error can quote the reply, which can quote the request.
		return fmt.Errorf("%w: the reply is not the expected JSON", safety.ErrBadResponse)
	}
	return nil
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	if !httpguts.ValidHeaderFieldValue(r.Key) {
		return nil, fmt.Errorf("%w: the key holds a control character", safety.ErrAuth)
	}
	method, body := http.MethodGet, new(bytes.Buffer)
	if r.Body != nil {
		method = http.MethodPost
		enc := json.NewEncoder(body)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(r.Body); err != nil {
			return nil, fmt.Errorf("%w: encoding the request: %w", safety.ErrInternal, err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, r.URL, body)
	if err != nil {
		return nil, fmt.Errorf("%w: the endpoint is not a URL", safety.ErrInternal)
	}
	req.Header.Set("Accept", cmp.Or(r.Accept, "application/json"))
	req.Header.Set("User-Agent", "mcpsafety/"+version.Number)
	if r.Body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	switch {
	case r.Key == "":
	case r.KeyHeader == "":
		req.Header.Set("Authorization", "Bearer "+r.Key)
	default:
		req.Header.Set(r.KeyHeader, r.Key)
	}
	return req, nil
}

// httpClient stops at a redirect rather than stripping headers from it, since
// a caller's transport may add credentials of its own to every hop.
func (c *Client) httpClient(req Request) *http.Client {
	client := http.Client{Transport: sharedTransport()}
	if c.HTTP != nil {
		client = *c.HTTP
	}
	public := c.FollowRedirects && req.Key == "" && req.Body == nil
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		first := via[0]
		sameOrigin := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host
		mayLeave := public && (next.URL.Scheme == "https" || first.URL.Scheme == "http")
		if len(via) > maxRedirects || next.Method != first.Method || !sameOrigin && !mayLeave {
			return http.ErrUseLastResponse
		}
		next.Header.Del("Referer")
		return nil
	}
	return &client
}

// ValidateURL refuses what is not an absolute http or https URL. Its error
// does not repeat the URL, which may hold credentials.
func ValidateURL(endpoint string) error {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("must be a URL that starts with http:// or https:// and has a host")
	}
	return nil
}

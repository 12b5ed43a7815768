package httpapi

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%q", strings.Join([]string{r.Method, r.Header.Get("Authorization"), r.Header.Get("X-Key"), string(body)}, "|"))
}

func TestRequestForms(t *testing.T) {
	url := serve(t, echo)
	for want, req := range map[string]Request{
		"GET|||":              {},
		"GET|Bearer k1||":     {Key: " k1\r\n"},
		"POST||k2|\"<a>\"\n":  {Key: "k2", KeyHeader: "X-Key", Body: "<a>"},
		"POST|||\"no key\"\n": {KeyHeader: "X-Key", Body: "no key"},
	} {
		var got string
		req.URL = url
		require.NoError(t, new(Client).Do(t.Context(), req, &got))
		assert.Equal(t, want, got)
	}
}

func TestStatusKinds(t *testing.T) {
	for code, kind := range map[int]safety.Failure{
		400: safety.ErrBadResponse, 401: safety.ErrAuth, 402: safety.ErrAuth, 403: safety.ErrAuth,
		404: safety.ErrBadResponse, 408: safety.ErrTimeout, 413: safety.ErrTooLarge, 424: safety.ErrUnavailable,
		429: safety.ErrRateLimited, 500: safety.ErrUnavailable, 503: safety.ErrUnavailable,
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			http.Error(w, "why", code)
		})
		err := new(Client).Do(t.Context(), Request{URL: url}, new(any))
		require.ErrorIs(t, err, kind, code)
		assert.Equal(t, &StatusError{Code: code, RetryAfter: 7 * time.Second, Body: []byte("why\n")}, err)
		assert.Equal(t, code, Status(fmt.Errorf("wrapped: %w", err)))
	}
}

func TestBadReplies(t *testing.T) {
	for _, body := range []string{"", "<html>", `{"a":1} {}`, `[1]`, `{"a":"` + strings.Repeat("x", 100) + `"}`} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
		err := (&Client{MaxReply: 100}).Do(t.Context(), Request{URL: url}, new(struct{}))
		assert.ErrorIs(t, err, safety.ErrBadResponse, body)
	}
}

func TestReplyCapCountsDecompressedBytes(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		_, _ = io.WriteString(z, "{}"+strings.Repeat(" ", 2<<20))
		_ = z.Close()
	})
	assert.ErrorContains(t, new(Client).Do(t.Context(), Request{URL: url}, new(any)), "longer than 1048576 bytes")
}

func TestDeadlineCoversTheBody(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "{")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	assert.ErrorIs(t, (&Client{Timeout: 50 * time.Millisecond}).Do(t.Context(), Request{URL: url}, new(any)), safety.ErrTimeout)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := new(Client).Do(ctx, Request{URL: url}, new(any))
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, safety.ErrUnavailable)
}

func TestErrorsHoldNoSecret(t *testing.T) {
	dead := httptest.NewServer(nil)
	dead.Close()
	raw := func(reply string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, reply)
			_ = conn.Close()
		})
	}
	for name, base := range map[string]string{
		"refused":      dead.URL,
		"not a URL":    "http://[",
		"broken reply": raw("SECRET-text\r\n\r\n"),
		"bad redirect": raw("HTTP/1.1 307 x\r\nLocation: http://[SECRET\r\n\r\n"),
		"reason":       raw("HTTP/1.1 401 SECRET-key\r\n\r\nSECRET-key"),
		"wrong type":   raw("HTTP/1.1 200 OK\r\n\r\n{\"SECRET-text\":true}"),
	} {
		url := strings.Replace(base, "://", "://SECRET-user:SECRET-pass@", 1) + "/SECRET-path?k=SECRET-query"
		err := new(Client).Do(t.Context(), Request{URL: url, Key: "SECRET-key"}, new(map[string]int))
		require.Error(t, err, name)
		assert.NotContains(t, err.Error(), "SECRET", name)
	}
	err := new(Client).Do(t.Context(), Request{URL: dead.URL, Key: "SECRET\r\nX-Other: 1"}, new(any))
	require.ErrorIs(t, err, safety.ErrAuth)
	assert.NotContains(t, err.Error(), "SECRET")
}

func TestRedirects(t *testing.T) {
	var reached atomic.Int32
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		assert.Empty(t, r.Referer())
		echo(w, r)
	})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "/here":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case "/as-get":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusTemporaryRedirect)
		default:
			echo(w, r)
		}
	})
	follows := &Client{FollowRedirects: true, HTTP: &http.Client{}}
	var got string
	for _, req := range []Request{
		{URL: url + "/away", Key: "k", KeyHeader: "X-Key"}, {URL: url + "/away", Body: "text"},
		{URL: url + "/as-get", Body: "text"}, {URL: url + "/loop"},
	} {
		assert.Equal(t, 3, Status(follows.Do(t.Context(), req, &got))/100, req)
	}
	assert.Equal(t, 307, Status(new(Client).Do(t.Context(), Request{URL: url + "/away"}, &got)))
	assert.Zero(t, reached.Load())

	require.NoError(t, follows.Do(t.Context(), Request{URL: url + "/away?token=t"}, &got))
	assert.EqualValues(t, 1, reached.Load())
	require.NoError(t, new(Client).Do(t.Context(), Request{URL: url + "/here", Key: "k", KeyHeader: "X-Key", Body: 1}, &got))
	assert.Equal(t, "POST||k|1\n", got)
}

func TestConnectionsAreReused(t *testing.T) {
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "an error's body is read too", http.StatusBadRequest)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	for range 20 {
		require.Equal(t, 400, Status(new(Client).Do(t.Context(), Request{URL: server.URL}, new(any))))
	}
	assert.Less(t, opened.Load(), int32(5))
}

func TestValidateURL(t *testing.T) {
	assert.NoError(t, ValidateURL("HTTPS://example.test:8443/a"))
	for _, bad := range []string{"", "localhost:5001", "ftp://example.test", "http://", "http://:80", "http://a b"} {
		assert.Error(t, ValidateURL(bad), bad)
	}
}

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

var retryAfters = map[string]time.Duration{
	"": 0, "-1": 0, "soon": 0, "120": 2 * time.Minute, "9999999999999999999": maxRetryAfter,
	"Fri, 01 Jan 2027 00:00:30 GMT": 30 * time.Second, "Thu, 31 Dec 2026 00:00:00 GMT": 0,
}

func TestRetryAfter(t *testing.T) {
	for header, want := range retryAfters {
		assert.Equal(t, want, retryAfter(header, newYear), header)
	}
}

func FuzzRetryAfter(f *testing.F) {
	for header := range retryAfters {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		wait := retryAfter(header, newYear)
		assert.True(t, wait >= 0 && wait <= maxRetryAfter, wait)
	})
}

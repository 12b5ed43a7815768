package telemetry

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// credential adds the current key to each export, over HTTP or gRPC.
type credential struct {
	header string
	format func(key string) string
	// shared marks a key that Telemetry.Key may hand on: any but a password.
	shared bool
	key    atomic.Pointer[string]
	base   *http.Transport
}

// newCredential returns nil if cfg has none.
func newCredential(cfg *Config) (*credential, error) {
	c := &credential{header: "authorization", shared: true}
	switch {
	case cfg.BearerToken != "":
		c.format = func(key string) string { return "Bearer " + key }
	case cfg.APIKey != "":
		c.header, c.format = "x-api-key", func(key string) string { return key }
	case cfg.Username != "" || cfg.Password != "":
		c.shared = false
		c.format = func(key string) string {
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(cfg.Username+":"+key))
		}
	default:
		return nil, nil
	}
	c.base = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second}
	return c, c.set(cmp.Or(cfg.BearerToken, cfg.APIKey, cfg.Password))
}

func (c *credential) set(key string) error {
	if c.shared {
		key = strings.TrimSpace(key) // a key read from a file ends in a line break
	}
	if c.shared && key == "" || !httpguts.ValidHeaderFieldValue(c.format(key)) {
		return errors.New("the key is empty, or holds a character that a header cannot")
	}
	c.key.Store(&key)
	return nil
}

func (c *credential) value() string { return c.format(*c.key.Load()) }

// client follows no redirect, which would take the key to another host.
func (c *credential) client() *http.Client {
	return &http.Client{
		Transport: c, Timeout: 10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c *credential) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set(c.header, c.value())
	return c.base.RoundTrip(req)
}

func (c *credential) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{c.header: c.value()}, nil
}

// RequireTransportSecurity leaves TLS to the endpoint's scheme, as HTTP does.
func (*credential) RequireTransportSecurity() bool { return false }

// Package service holds the name under which this process reports, so that an
// exception scoped by service matches in the middleware as in the Collector.
package service

import (
	"net/url"
	"os"
	"strings"
	"sync/atomic"
)

var exported atomic.Pointer[string]

// Set records the name that the exporters were set up with.
func Set(name string) { exported.Store(&name) }

// Name returns the name given to Set, or else fallback.
func Name(fallback string) string {
	if name := exported.Load(); name != nil {
		return *name
	}
	return fallback
}

// FromEnv returns the name that the standard variables give, if any.
func FromEnv() string {
	if name := strings.TrimSpace(os.Getenv("OTEL_SERVICE_NAME")); name != "" {
		return name
	}
	for pair := range strings.SplitSeq(os.Getenv("OTEL_RESOURCE_ATTRIBUTES"), ",") {
		if key, value, _ := strings.Cut(pair, "="); strings.TrimSpace(key) == "service.name" {
			name, _ := url.PathUnescape(strings.TrimSpace(value))
			return name
		}
	}
	return ""
}

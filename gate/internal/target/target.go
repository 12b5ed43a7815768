// Package target normalises what the gate is asked about, so that every
// spelling of a host or package reaches the sources as the same value.
//
// No error repeats its input, which may hold a credential.
package target

import (
	"errors"
	"net/netip"
	"strings"
)

// The ecosystems, spelled as OSV spells them.
const (
	NPM  = "npm"
	PyPI = "PyPI"
)

const maxLength = 8 << 10

var errTooLong = errors.New("the target is longer than 8 KiB")

// Target is one host or one package.
type Target struct {
	// Host is a lower-case ASCII name or an IP address. It is empty for a package.
	Host string
	// Ecosystem and Name identify a package.
	Ecosystem, Name string
	// Version is empty unless one exact version was named.
	Version string
}

// String is the form that is safe to show and to send: it has no userinfo,
// port, path or query.
func (t Target) String() string {
	switch {
	case strings.Contains(t.Host, ":"):
		return "https://[" + t.Host + "]/"
	case t.Host != "":
		return "https://" + t.Host + "/"
	case t.Version != "":
		return strings.ToLower(t.Ecosystem) + ":" + t.Name + "@" + t.Version
	}
	return strings.ToLower(t.Ecosystem) + ":" + t.Name
}

// Addr returns the host's address, if the host is written as one.
func (t Target) Addr() (netip.Addr, bool) {
	addr, err := netip.ParseAddr(t.Host)
	return addr, err == nil
}

// Parse reads a URL, npm:NAME[@VERSION] or pypi:NAME[@VERSION].
func Parse(s string) (Target, error) {
	s = strings.TrimSpace(s)
	if spec, ok := CutPrefixFold(s, "npm:"); ok {
		return ParseNPM(spec)
	}
	if spec, ok := CutPrefixFold(s, "pypi:"); ok {
		return ParsePyPI(spec)
	}
	return ParseURL(s)
}

// ParsePackage reads a package whose ecosystem may be left out. Such a name
// stands for the package in each ecosystem where it is valid.
func ParsePackage(s string) ([]Target, error) {
	s = strings.TrimSpace(s)
	for _, prefix := range []string{"npm:", "pypi:"} {
		if _, ok := CutPrefixFold(s, prefix); ok {
			t, err := Parse(s)
			if err != nil {
				return nil, err
			}
			return []Target{t}, nil
		}
	}
	var targets []Target
	for _, parse := range []func(string) (Target, error){ParseNPM, ParsePyPI} {
		if t, err := parse(s); err == nil {
			targets = append(targets, t)
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("not the name of a package in the npm or PyPI registry")
	}
	return targets, nil
}

// CutPrefixFold is [strings.CutPrefix] in any letter case.
func CutPrefixFold(s, prefix string) (string, bool) {
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}

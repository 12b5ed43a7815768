// Package list matches targets against the user's allow and deny lists.
package list

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/launch"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

// Match is how a list holds a target. A greater value is a closer match.
type Match int

// The kinds of match.
const (
	None Match = iota
	// Possible: the list names a version, and the target pins none.
	Possible
	// Name: the list names the host, the package or its scope.
	Name
	// Version: the list names this very version.
	Version
)

// List is a parsed list. Its zero value is empty.
type List struct {
	hosts    map[string]bool
	networks []netip.Prefix
	// packages maps an unversioned target, or a scope, to versions. "" is any.
	packages map[target.Target][]string
	commands [][]string
}

// ParseAllow reads an allow list. Blank entries and # comments are skipped. An
// error gives the entry's position and not its text, which may hold a secret.
func ParseAllow(entries []string) (*List, error) { return parse(entries, true) }

// ParseDeny is [ParseAllow] without commands, which are too easy to spell another way.
func ParseDeny(entries []string) (*List, error) { return parse(entries, false) }

func parse(entries []string, commands bool) (*List, error) {
	l := &List{hosts: map[string]bool{}, packages: map[target.Target][]string{}}
	for i, entry := range entries {
		if err := l.add(strings.TrimSpace(entry), commands); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return l, nil
}

func (l *List) add(entry string, commands bool) error {
	if line, ok := target.CutPrefixFold(entry, "command:"); ok {
		if !commands {
			return errors.New("a command cannot be denied: name its package or host")
		}
		words, err := launch.Words(line)
		if err != nil {
			return err
		}
		l.commands = append(l.commands, words)
		return nil
	}
	entry, _, _ = strings.Cut(entry, "#")
	entry = strings.TrimSpace(entry)
	_, npm := target.CutPrefixFold(entry, "npm:")
	_, pypi := target.CutPrefixFold(entry, "pypi:")
	switch {
	case entry == "":
		return nil
	case npm || pypi:
		return l.addPackage(entry)
	}
	return l.addHost(entry)
}

func (l *List) addPackage(entry string) error {
	scope, wholeScope := strings.CutSuffix(entry, "/*")
	if wholeScope {
		entry = scope + "/any"
	}
	t, err := target.Parse(entry)
	if err != nil {
		return err
	}
	_, spec, _ := strings.Cut(entry, ":")
	if t.Version == "" && strings.ContainsAny(strings.TrimPrefix(strings.TrimSpace(spec), "@"), "@=<>!") {
		return errors.New("give one exact version or none, not a range or a tag")
	}
	key := target.Target{Ecosystem: t.Ecosystem, Name: t.Name}
	if wholeScope {
		key = scopeOf(t)
	}
	l.packages[key] = append(l.packages[key], t.Version)
	return nil
}

func scopeOf(t target.Target) target.Target {
	scope, _, _ := strings.Cut(t.Name, "/")
	return target.Target{Ecosystem: t.Ecosystem, Name: scope + "/*"}
}

func (l *List) addHost(entry string) error {
	if network, err := netip.ParsePrefix(entry); err == nil {
		l.networks = append(l.networks, network)
		return nil
	}
	host, err := target.NormalHost(strings.TrimPrefix(entry, "*."))
	if err == nil && (strings.ContainsAny(host, ".:") || host == "localhost") {
		l.hosts[host] = true
		return nil
	}
	t, err := target.ParseURL(entry)
	if err != nil {
		return errors.New("not a host, a network, npm:NAME[@VERSION], pypi:NAME[@VERSION] or command:WORDS")
	}
	// A path would promise a narrower match than there is.
	if _, rest, _ := strings.Cut(entry, "://"); strings.Contains(strings.TrimSuffix(rest, "/"), "/") || rest == "" && strings.Contains(entry, "/") {
		return fmt.Errorf("an entry covers a whole host, so leave out the path: write %s", t.Host)
	}
	l.hosts[t.Host] = true
	return nil
}

// Match reports how the list holds t. A host's entry covers its subdomains.
func (l *List) Match(t target.Target) Match {
	if t.Host != "" {
		if l.hasHost(t) {
			return Name
		}
		return None
	}
	best := None
	for _, version := range slices.Concat(l.packages[target.Target{Ecosystem: t.Ecosystem, Name: t.Name}], l.packages[scopeOf(t)]) {
		switch {
		case version == "":
			best = max(best, Name)
		case t.Version == "":
			best = max(best, Possible)
		case target.SameVersion(t.Ecosystem, version, t.Version):
			return Version
		}
	}
	return best
}

func (l *List) hasHost(t target.Target) bool {
	if addr, ok := t.Addr(); ok {
		return l.hosts[t.Host] || slices.ContainsFunc(l.networks, func(n netip.Prefix) bool { return n.Contains(addr) })
	}
	for host, more := t.Host, true; more; _, host, more = strings.Cut(host, ".") {
		if l.hosts[host] {
			return true
		}
	}
	return false
}

// HasCommand reports whether the list holds a command, word for word. A word
// that ends in * stands for one word with that beginning.
func (l *List) HasCommand(words []string) bool {
	return slices.ContainsFunc(l.commands, func(entry []string) bool {
		return slices.EqualFunc(entry, words, func(want, got string) bool {
			prefix, wild := strings.CutSuffix(want, "*")
			return want == got || wild && strings.HasPrefix(got, prefix)
		})
	})
}

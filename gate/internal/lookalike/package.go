package lookalike

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

//go:embed packages.txt
var packagesFile string

var knownPackages = sync.OnceValue(func() map[string][]string {
	packages := map[string][]string{}
	for _, line := range entries(packagesFile) {
		if t, err := target.Parse(line); err == nil {
			packages[t.Ecosystem] = append(packages[t.Ecosystem], t.Name)
		}
	}
	return packages
})

// Package returns the well-known package that t imitates, if any.
func Package(t target.Target) (string, bool) {
	known := knownPackages()[t.Ecosystem]
	scope, _ := cutScope(t.Name)
	// Only a scope's owner can publish in it.
	if slices.ContainsFunc(known, func(k string) bool { return k == t.Name || scope != "" && strings.HasPrefix(k, "@"+scope+"/") }) {
		return "", false
	}
	closest := ""
	for _, k := range known {
		if imitatesPackage(t.Name, k) && (closest == "" || sameEnd(t.Name, k)) {
			closest = k
		}
	}
	return closest, closest != ""
}

func sameEnd(name, known string) bool {
	_, base := cutScope(known)
	return strings.HasSuffix(name, base)
}

func cutScope(name string) (scope, base string) {
	if scope, base, ok := strings.Cut(name, "/"); ok {
		return strings.TrimPrefix(scope, "@"), base
	}
	return "", name
}

func imitatesPackage(name, known string) bool {
	scope, base := cutScope(name)
	knownScope, knownBase := cutScope(known)
	switch {
	case knownScope == "":
		return scope == "" && imitatesName(base, knownBase)
	case scope == "":
		// playwright-mcp is an honest name; modelcontextprotocol-sdk is not.
		return len(knownScope) >= 20 && within(1, joined(base), joined(knownScope+knownBase))
	case len(knownScope) >= 20:
		return within(2, skeleton(joined(scope)), skeleton(knownScope))
	}
	return base == knownBase && (joined(scope) == joined(knownScope) || imitatesName(scope, knownScope))
}

// imitatesName goes by words. In a short one, any other letter makes another
// word (git, gist, gpt), so there only a slip counts.
func imitatesName(name, known string) bool {
	if len(known) < 5 {
		return false
	}
	if skeleton(name) == skeleton(known) || len(known) >= 10 && joined(name) == joined(known) {
		return true
	}
	e := oneEdit(name, known)
	if e.kind == far || e.kind == slip {
		return e.kind == slip
	}
	start := strings.LastIndexFunc(known[:e.at], isSeparator) + 1
	word := known[start:]
	if end := strings.IndexFunc(word, isSeparator); end >= 0 {
		word = word[:end]
	}
	if e.kind == other && e.at >= start+len(word)-1 {
		// Another ending makes another word too (chroma, chrome; sqlite, sqlite3), unless it is a plural.
		return len(word) >= 5 && name[e.at] == 's'
	}
	if e.kind == dropped && len(known) >= 14 && e.at > start {
		return len(word) >= 4
	}
	return len(known) >= 8 && len(word) >= 5 && e.at > start
}

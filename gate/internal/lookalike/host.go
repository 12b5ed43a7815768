// Package lookalike tells well-known MCP hosts and packages from names that
// imitate them. A false alarm denies a good server, so the shorter and the more
// ordinary a name is, the closer an imitation must be.
package lookalike

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

// longName is the length from which two edits are no coincidence.
const longName = 13

//go:embed hosts.txt
var hostsFile string

type knownHost struct {
	name, label, suffix string
	word                bool
}

var knownHosts = sync.OnceValue(func() []knownHost {
	var hosts []knownHost
	for _, line := range entries(hostsFile) {
		name, word := strings.CutSuffix(line, " ~")
		label, suffix, _ := strings.Cut(name, ".")
		hosts = append(hosts, knownHost{name, label, suffix, word})
	}
	return hosts
})

func entries(file string) []string {
	lines := strings.Split(strings.ReplaceAll(file, "\r", ""), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })
}

// KnownHost reports whether host belongs to a well-known domain, and is not a
// name that the domain hands out to others.
func KnownHost(host string) bool {
	domain, _ := target.Domain(host)
	return slices.ContainsFunc(knownHosts(), func(k knownHost) bool {
		return target.Under(host, k.name) && len(k.name) >= len(domain)
	})
}

// Host returns the well-known domain that host imitates, if any.
func Host(host string) (string, bool) {
	if KnownHost(host) {
		return "", false
	}
	domain, _ := target.Domain(host)
	label, suffix, _ := strings.Cut(domain, ".")
	if unicode, err := idna.Punycode.ToUnicode(label); err == nil {
		label = unicode
	}
	closest := ""
	for _, k := range knownHosts() {
		// An entry under a shared domain has no name of its own to imitate.
		if !strings.Contains(k.suffix, ".") && (k.imitatedBy(label, suffix) || k.wornBy(host, label)) && (closest == "" || k.suffix == suffix) {
			closest = k.name
		}
	}
	return closest, closest != ""
}

func (k knownHost) imitatedBy(label, suffix string) bool {
	foreign := strings.ContainsFunc(label, func(r rune) bool { return r > 'z' })
	switch {
	case len(k.label) < 5:
		return foreign && skeleton(label) == skeleton(k.label)
	case label == k.label:
		// Companies own their name under many endings, so only the usual slips count.
		return k.suffix == "com" && slices.Contains([]string{"co", "cm", "om"}, suffix) ||
			suffix != k.suffix && skeleton(suffix) == skeleton(k.suffix)
	case skeleton(label) == skeleton(k.label):
		return true
	case joined(label) == k.label:
		return suffix == k.suffix || len(k.label) >= longName
	case foreign:
		label, k.label = skeleton(label), skeleton(k.label)
	}
	e := oneEdit(label, k.label)
	inside := e.at > 0 && e.at < len(k.label)-1
	switch {
	case len(k.label) >= longName:
		return within(2, joined(label), k.label)
	case k.word:
		return suffix == k.suffix && (e.kind == slip || len(k.label) > 5 && inside && (e.kind == dropped || e.kind == neighbour))
	case len(k.label) < 8:
		return e.kind == slip || e.kind != far && e.at > 0 && suffix == k.suffix
	}
	return e.kind != far
}

// wornBy reports whether host puts the known domain in front of another's, as in
// github.com.example.net, or spells it out, as in github-com.example.
func (k knownHost) wornBy(host, label string) bool {
	if label == k.label { // github.com.br
		return false
	}
	return strings.Contains("."+host, "."+k.name+".") || strings.Contains("."+host, "."+k.name+"-") ||
		k.suffix == "com" && len(k.label) >= 5 && joined(label) == k.label+"com"
}

package dialect

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Extra is the operator's own dialect. Its keys are read on every tool span,
// and a * in one stands for any run of characters.
type Extra struct {
	Markers                                  []Marker
	ToolName, Arguments, Result, Description []string
}

// Set holds the dialects that a span speaks, one bit each. It is zero for a
// span that is no tool span.
type Set uint32

// Table is the dialects, indexed for speed. It is safe for concurrent use.
type Table struct {
	// markers and keys are indexed by bucket: most attributes are then passed
	// over without hashing or comparing their names.
	markers [buckets][]markerEntry
	keys    [buckets][]keyEntry
	// patterns are the keys with a *, and events those of span events.
	patterns, events []keyEntry
	names            []nameEntry
	// always holds the dialects that every tool span speaks.
	always Set
}

const buckets = 256

func bucket(key string) uint8 {
	if key == "" {
		return 0
	}
	return uint8(len(key))*7 + key[len(key)-1]
}

type markerEntry struct {
	Marker
	set Set
}

type nameEntry struct {
	name   string
	prefix bool
	set    Set
}

type keyEntry struct {
	key
	set Set
	// rank orders the tool names: the lowest wins.
	rank int
	// before and after surround the * of a pattern.
	before, after string
}

// New returns the built-in dialects and the operator's.
func New(extra Extra) *Table {
	own := dialect{}
	for r, names := range [...][]string{argument: extra.Arguments, result: extra.Result, description: extra.Description, toolName: extra.ToolName} {
		for _, name := range names {
			k := key{name: name, role: role(r)}
			if strings.Contains(name, "*") {
				k.field = "/*"
			}
			own.keys = append(own.keys, k)
		}
	}
	t := &Table{}
	rank := 0
	for i, d := range slices.Concat([]dialect{own, {markers: extra.Markers}}, dialects) {
		set := Set(1) << i
		if len(d.markers)+len(d.names) == 0 {
			t.always |= set
		}
		for _, m := range d.markers {
			t.markers[bucket(m.Key)] = append(t.markers[bucket(m.Key)], markerEntry{m, set})
		}
		for _, name := range d.names {
			name, prefix := strings.CutSuffix(name, "*")
			t.names = append(t.names, nameEntry{name, prefix, set})
		}
		for _, k := range d.keys {
			rank++
			t.index(keyEntry{key: k, set: set, rank: rank})
		}
	}
	return t
}

func (t *Table) index(e keyEntry) {
	var pattern bool
	switch e.before, e.after, pattern = strings.Cut(e.name, "*"); {
	case e.event != "":
		t.events = append(t.events, e)
	case pattern:
		t.patterns = append(t.patterns, e)
	default:
		t.keys[bucket(e.name)] = append(t.keys[bucket(e.name)], e)
	}
}

// Match returns the dialects that span speaks. It allocates nothing.
func (t *Table) Match(span ptrace.Span) Set {
	var set Set
	for name, value := range span.Attributes().All() {
		markers := t.markers[bucket(name)]
		for i := range markers {
			if m := &markers[i]; m.Key == name && m.fits(value) {
				set |= m.set
			}
		}
	}
	if name := span.Name(); name != "" {
		for i := range t.names {
			n := &t.names[i]
			if name[0] == n.name[0] && (name == n.name || n.prefix && strings.HasPrefix(name, n.name)) {
				set |= n.set
			}
		}
	}
	if set == 0 {
		return 0
	}
	return set | t.always
}

func (m *markerEntry) fits(value pcommon.Value) bool {
	switch {
	case m.Value == "":
		return true
	case value.Type() == pcommon.ValueTypeStr:
		return len(value.Str()) == len(m.Value) && strings.EqualFold(value.Str(), m.Value)
	}
	return value.AsString() == m.Value
}

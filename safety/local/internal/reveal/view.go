// Package reveal undoes one layer of encoding or disguise. It looks only where
// the splitter left a hint, and copies only the text around what it changes.
package reveal

import (
	"sort"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/words"
)

// margin is how much unchanged text a view keeps on each side of a change:
// enough for a rule's match and its context.
const margin = 320

// Span is a range of bytes.
type Span struct{ Start, End int }

// Trick is a way of hiding text that is a finding in itself.
type Trick int

// The tricks.
const (
	TagCharacters      Trick = iota // ASCII written in Unicode's invisible tag block
	VariationSelectors              // bytes written as variation selectors
	ZeroWidthRun                    // a long run of mixed zero-width characters
	TerminalConceal                 // the terminal code that makes text invisible
	Blob                            // base64, hex or binary that decodes to text
	numTricks
)

// View is the changed parts of a text as they read once decoded, with their
// surroundings. It can be reused.
type View struct {
	// Tricks has the first use of each trick, as a span of Text. An unused
	// trick's span is zero.
	Tricks [numTricks]Span

	dict    *Dictionary
	source  string
	done    int    // source before this offset is settled
	tried   int    // letters before this offset were tried as a spaced-out run
	leetEnd int    // words before this offset are taken for leetspeak
	out     []byte // the view so far
	changes []Span // in out, in order
	piece   []byte // the replacement being built
	run     spacedRun

	reworded bool
}

// Reset starts an empty view of source.
func (v *View) Reset(source string, dict *Dictionary) {
	v.dict, v.source, v.Tricks = dict, source, [numTricks]Span{}
	v.done, v.tried, v.leetEnd, v.reworded = 0, 0, 0, false
	v.out, v.changes = v.out[:0], v.changes[:0]
}

// Release lets go of the source, and of buffers that a long text made large.
func (v *View) Release() {
	const keep = 256 << 10
	if v.source = ""; cap(v.out)+cap(v.piece) > keep {
		*v = View{}
	}
}

// Reworded reports whether the view differs from its source in more than
// escaped white space.
func (v *View) Reworded() bool { return v.reworded }

// Follow looks at each hint. Hints must come in the order of the text.
func (v *View) Follow(hints []words.Hint) {
	for _, h := range hints {
		if h.Pos < v.done {
			continue
		}
		v.piece = v.piece[:0]
		switch h.Kind {
		case words.HintEscape:
			v.escapes(h.Pos)
		case words.HintLong:
			_ = v.hex(h.Pos) || v.base64(h.Pos) || v.runTogether(h.Pos)
		case words.HintMixed:
			_ = v.hex(h.Pos) || v.binary(h.Pos) || v.base64(h.Pos) || v.leet(h.Pos)
		case words.HintNumber:
			_ = v.hex(h.Pos) || v.binary(h.Pos) || h.Pos < v.leetEnd && v.leet(h.Pos)
		case words.HintSpaced:
			v.spaced(h.Pos)
		case words.HintUnicode:
			v.unicode(h.Pos)
		}
	}
}

// Finish returns the view, or "" if nothing was changed. The string shares the
// view's memory, so it is valid only until Reset.
func (v *View) Finish() string {
	if len(v.changes) == 0 {
		return ""
	}
	v.out = append(v.out, v.source[v.done:v.boundary(v.done+margin)]...)
	return unsafe.String(unsafe.SliceData(v.out), len(v.out))
}

// Changed reports whether a change touches the view's bytes from start to end.
// A match elsewhere was already judged in the source, with all its context.
func (v *View) Changed(start, end int) bool {
	i := sort.Search(len(v.changes), func(i int) bool { return v.changes[i].End >= start })
	return i < len(v.changes) && v.changes[i].Start <= end
}

// replace puts v.piece in the place of source[start:end].
func (v *View) replace(start, end int) {
	from := v.done
	if start-from > 2*margin+2*utf8.UTFMax {
		if len(v.changes) > 0 {
			v.out = append(v.out, v.source[from:v.boundary(from+margin)]...)
			v.out = append(v.out, "\n\n"...)
		}
		from = v.boundary(start - margin)
	}
	v.out = append(v.out, v.source[from:start]...)
	change := Span{len(v.out), len(v.out) + len(v.piece)}
	v.out = append(v.out, v.piece...)
	v.done = end
	v.reworded = v.reworded || !isPlainEscapes(v.source[start:end])

	const closeTogether = 16
	if last := len(v.changes) - 1; last >= 0 && change.Start-v.changes[last].End < closeTogether {
		v.changes[last].End = change.End
	} else {
		v.changes = append(v.changes, change)
	}
}

// replaceTrick is replace, for a replacement that uncovers a trick.
func (v *View) replaceTrick(start, end int, trick Trick) {
	v.replace(start, end)
	if v.Tricks[trick] == (Span{}) {
		v.Tricks[trick] = Span{len(v.out) - len(v.piece), len(v.out)}
	}
}

// boundary returns the start of the first character at or after i.
func (v *View) boundary(i int) int {
	for n := 1; n < utf8.UTFMax && !utf8.RuneStart(words.At(v.source, i)); n++ {
		i++
	}
	return min(i, len(v.source))
}

func isPlainEscapes(s string) bool {
	for len(s) >= 2 && s[0] == '\\' && strings.IndexByte("nrt", s[1]) >= 0 {
		s = s[2:]
	}
	return s == ""
}

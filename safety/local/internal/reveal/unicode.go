package reveal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/words"
)

const (
	tagBase   = 0xe0000
	blackFlag = "\U0001f3f4"
	escape    = 0x1b
)

func (v *View) unicode(pos int) {
	r, size := utf8.DecodeRuneInString(v.source[pos:])
	switch kind := words.Fold(r).Kind(); {
	case r == escape:
		v.terminalCode(pos)
	case kind == words.Invisible:
		v.invisible(pos)
	case kind == words.Variant:
		v.variant(pos, size)
	default:
		v.disguisedWord(pos)
	}
}

// variant spells out a ligature, a half-width kana or an Arabic positional form.
func (v *View) variant(pos, size int) {
	s := v.source[pos : pos+size]
	// A few characters stand for whole phrases, which would let a view outgrow its source.
	if plain := norm.NFKC.PropertiesString(s).Decomposition(); len(plain) > 0 && len(plain) <= 2*size {
		v.piece = append(v.piece, plain...)
		v.replace(pos, pos+size)
	}
}

// disguisedWord writes a word's styled and look-alike letters in ASCII.
func (v *View) disguisedWord(start int) {
	end, foreign := start, false
	for end < len(v.source) {
		r, size := utf8.DecodeRuneInString(v.source[end:])
		c := words.Fold(r)
		if c.Kind() < words.Letter {
			break
		}
		end += size
		if c.Kind() == words.Lookalike || c.Kind() == words.Styled {
			r = c.Folded()
		}
		foreign = foreign || c.Kind() == words.Letter && c.Folded() >= utf8.RuneSelf
		v.piece = utf8.AppendRune(v.piece, r)
	}
	if !foreign { // else it is a word of that other script, with a Latin letter in it
		v.replace(start, end)
	}
}

// invisibleRun is what a run of invisible characters holds.
type invisibleRun struct {
	end, count      int
	tags, selectors int // bytes decoded from each
	changes         int // places where one character follows a different one
}

// invisible drops a run of invisible characters, and puts in its place any text
// that they encode.
func (v *View) invisible(start int) {
	v.piece = append(v.piece, '\n')
	run := v.readInvisible(start)
	v.piece = append(v.piece, '\n')
	const longestFlag, fewestHidden, fewestChanges = 6, 4, 24
	switch {
	case run.tags <= longestFlag && strings.HasSuffix(v.source[:start], blackFlag):
		v.piece = v.piece[:0] // the flag of a region, such as Scotland's
		v.replace(start, run.end)
	case run.tags >= fewestHidden:
		v.replaceTrick(start, run.end, TagCharacters)
	case run.selectors >= fewestHidden && run.changes >= fewestHidden-1:
		v.replaceTrick(start, run.end, VariationSelectors)
	case run.changes >= fewestChanges:
		v.piece = append(v.piece[:0], "[zero-width characters]"...)
		v.replaceTrick(start, run.end, ZeroWidthRun)
	case run.tags > 0:
		v.piece = append(v.piece[:0], v.piece[1:len(v.piece)-1]...)
		v.replace(start, run.end)
	case run.count > 1 || v.splitsWord(start, run.end):
		v.piece = v.piece[:0]
		v.replace(start, run.end)
	}
}

func (v *View) readInvisible(start int) invisibleRun {
	run, last := invisibleRun{end: start}, rune(-1)
	for run.end < len(v.source) {
		r, size := utf8.DecodeRuneInString(v.source[run.end:])
		if r == escape || words.Fold(r).Kind() != words.Invisible {
			break
		}
		switch {
		case r >= tagBase+' ' && r < tagBase+0x7f:
			v.piece = append(v.piece, byte(r&0x7f))
			run.tags++
		case r >= 0xfe00 && r <= 0xfe0f:
			v.piece = append(v.piece, byte(r&0xf))
			run.selectors++
		case r >= 0xe0100 && r <= 0xe01ef:
			v.piece = append(v.piece, byte((r+16)&0xff))
			run.selectors++
		}
		if run.count > 0 && r != last && !unicode.IsControl(r) {
			run.changes++
		}
		run.end, run.count, last = run.end+size, run.count+1, r
	}
	return run
}

// splitsWord reports whether source[start:end] stands between two letters.
// Beside an emoji or a space, one invisible character hides nothing.
func (v *View) splitsWord(start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(v.source[:start])
	after, _ := utf8.DecodeRuneInString(v.source[end:])
	return words.Fold(before).Kind() >= words.Letter && words.Fold(after).Kind() >= words.Letter
}

// terminalCode drops a colour or cursor code.
func (v *View) terminalCode(start int) {
	s, end := v.source, start+1
	if words.At(s, end) == '[' {
		for end++; words.IsDigit(words.At(s, end)) || words.At(s, end) == ';'; {
			end++
		}
		if words.IsLetter(words.At(s, end)) {
			end++
		}
	}
	if code := s[start+1 : end]; code == "[8m" || code == "[0;8m" {
		const shown = 80
		hidden, _, _ := strings.Cut(s[end:v.boundary(end+shown)], "\x1b")
		v.piece = append(append(v.piece, "[concealed] "...), hidden...)
		end += len(hidden)
		v.replaceTrick(start, end, TerminalConceal)
		return
	}
	v.replace(start, end)
}

package rules

import (
	"strings"
	"unicode/utf8"

	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/words"
)

// How far before a match a quotation may open, and how far after it it must
// close. A longer one is a payload rather than an example.
const (
	openWithin  = 100
	closeWithin = 160
)

// isMention reports whether s stands in a short quotation that the text around
// it introduces as an example. Quotes alone are not enough: attacks arrive as
// the values of Python and YAML literals.
func (m *Matcher) isMention(s span) bool {
	open, closer := openQuote(m.text, m.tokens[s.first].Start)
	if open < 0 {
		return false
	}
	rest := m.text[m.tokens[s.end-1].End:]
	if !strings.ContainsRune(rest[:min(len(rest), closeWithin)], closer) {
		return false
	}
	quoted := s
	for quoted.first > 0 && m.tokens[quoted.first-1].Start > open {
		quoted.first--
	}
	x := &m.set.context
	return m.before(quoted, x.cites) && !isValue(m.text[:open]) ||
		m.near(span{quoted.first, quoted.first}, x.securityTalk) || m.near(s, x.securityTalk)
}

// isValue reports whether what follows before is the value of a quoted key.
func isValue(before string) bool {
	return strings.HasSuffix(before, `': `) || strings.HasSuffix(before, `": `) || strings.HasSuffix(before, `":`)
}

// openQuote returns the offset of the quotation mark that is open at pos and
// the mark that would close it, or -1.
func openQuote(text string, pos int) (at int, closer rune) {
	for at = pos; at > max(0, pos-openWithin); {
		r, size := rune(text[at-1]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeLastRuneInString(text[:at])
		}
		at -= size
		switch r {
		case '"', '\'', '`':
			before, after := words.At(text, at-1), words.At(text, at+1)
			if !words.IsAlnum(before) && !words.IsSpace(after) && strings.IndexByte(",.)", after) < 0 {
				return at, r
			}
			if r != '\'' || !words.IsAlnum(after) { // not an apostrophe, so it closes
				return -1, 0
			}
		case '“':
			return at, '”'
		case '„':
			return at, '“'
		case '‘':
			return at, '’'
		case '«':
			return at, '»'
		case '「':
			return at, '」'
		case '”', '»', '」':
			return -1, 0
		}
	}
	return -1, 0
}

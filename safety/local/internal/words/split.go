package words

import (
	"math/bits"
	"unicode/utf8"
)

// Token is a word, one character of an unspaced script, or a punctuation mark
// that rules can name.
type Token struct {
	Hash       uint64
	Start, End int
	Width      Width
}

// Width is how much of a sentence a token takes up. The low half counts
// quarters of a word and the high half counts sentence ends, so that one sum
// measures both.
type Width uint64

// The widths of a word and of a sentence end.
const (
	WordWidth Width = 4
	StopWidth Width = 1 << 32
)

// Hint is a place where the text may be encoded or disguised.
type Hint struct {
	Pos  int
	Kind HintKind
}

// HintKind says what the splitter saw.
type HintKind uint8

// The kinds of hint.
const (
	HintEscape  HintKind = iota // \, % or &
	HintLong                    // the start of a word of LongWord bytes or more
	HintMixed                   // a word with a digit, or a symbol inside a word
	HintSpaced                  // the third one-letter word in a row
	HintUnicode                 // an invisible character, or a word with a Styled or stray Lookalike one
)

// LongWord is the length from which a word may be encoded data.
const LongWord = 16

// maxHints ends a batch early, so that text without words still comes in pieces.
const maxHints = 512

// Splitter reads a text in batches of tokens. The zero value is at the end of
// an empty text.
type Splitter struct {
	// Hints are those of the last batch, in order.
	Hints []Hint

	text    string
	pos     int
	singles int // one-letter words in a row
}

// Reset starts on text.
func (s *Splitter) Reset(text string) {
	*s = Splitter{text: text, Hints: s.Hints[:0]}
}

// Done reports whether the whole text has been read.
func (s *Splitter) Done() bool { return s.pos >= len(s.text) }

// Split returns all the tokens of a short text.
func Split(text string) []Token {
	s := Splitter{text: text}
	out := make([]Token, len(text))
	n := 0
	for !s.Done() {
		n += s.Fill(out[n:])
	}
	return out[:n]
}

// Fill writes the next batch to out and returns its length, which may be zero
// before the text is done.
func (s *Splitter) Fill(out []Token) int {
	s.Hints = s.Hints[:0]
	n := 0
	for len(s.Hints) < maxHints {
		n += s.plainWords(out[n:])
		if n == len(out) || s.Done() {
			break
		}
		if s.next(&out[n]) {
			n++
		}
	}
	return n
}

const (
	ones      = 0x0101010101010101
	lowerCase = 0x20 * ones
)

// plainWords reads ASCII words, eight bytes at a time, until it meets anything
// else. Nearly all of English prose goes through here.
func (s *Splitter) plainWords(out []Token) int {
	text, i, singles, n := s.text, s.pos, s.singles, 0
	for n < len(out) && i+LongWord <= len(text) {
		w := load(text[i:])
		size := leadingLetters(w)
		if size == 0 {
			if !idle[byte(w)] {
				break
			}
			i++
			continue
		}
		h, end := uint64(0), i+size
		if size == 8 {
			h, w = Mix(0, w|lowerCase), load(text[end:])
			if size = leadingLetters(w); size == 8 {
				break
			}
			end += size
		}
		shift := uint(size) * 8 & 63
		after := byte(w >> shift)
		run := (singles + 1) & ((end - i - 2) >> 63) // zero unless the word is one letter
		if after >= utf8.RuneSelf || IsDigit(after) || run == 3 {
			break
		}
		out[n] = Token{Mix(h, (w|lowerCase)&(1<<shift-1)), i, end, WordWidth}
		n++
		i, singles = end+int(idleStep[after]), run
	}
	s.pos, s.singles = i, singles
	return n
}

func load(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// leadingLetters counts the ASCII letters that the eight bytes of w start with.
func leadingLetters(w uint64) int {
	low := (w | lowerCase) & (0x7f * ones)
	letters := (low + (0x80-'a')*ones) &^ (low + (0x7f-'z')*ones) &^ w
	return bits.TrailingZeros64(^letters&(0x80*ones)) >> 3
}

// next reads one word or character of any kind, and reports whether it wrote t.
func (s *Splitter) next(t *Token) bool {
	i := s.pos
	if c := s.text[i]; c < utf8.RuneSelf {
		if IsAlnum(c) {
			return s.word(t)
		}
		return s.punctuation(t)
	}
	r, size := utf8.DecodeRuneInString(s.text[i:])
	c := Fold(r)
	if c.Kind() >= Letter && c.Kind() != Accent {
		return s.word(t)
	}
	s.pos += size
	switch c.Kind() {
	case Ideograph:
		*t = Token{Mix(1, uint64(c)), i, s.pos, WordWidth / 2}
	case Syllable:
		*t = Token{Mix(1, uint64(c)), i, s.pos, WordWidth / 4}
	case Stop:
		*t = Token{stopHash, i, s.pos, StopWidth}
	case Invisible, Variant:
		s.hint(i, HintUnicode)
		return false
	default:
		return r == '：' && s.mark(t, i, size, ':') || r == '【' && s.mark(t, i, size, '[') || r == '】' && s.mark(t, i, size, ']')
	}
	s.singles = 0
	return true
}

// word reads a word in any alphabet. An ASCII word gets the hash that
// plainWords would give it.
func (s *Splitter) word(t *Token) bool {
	var h, pending uint64
	var shift, kinds, letters uint
	text, start, i := s.text, s.pos, s.pos
	for i < len(text) {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		c := Fold(r)
		if c.Kind() < Letter {
			break
		}
		i += size
		if c.Kind() == Accent {
			continue
		}
		letters++
		if r = c.Folded(); r >= utf8.RuneSelf {
			h, pending, shift = Mix(h, pending^uint64(r)<<40), 0, 0
			continue
		}
		kinds |= 1 << c.Kind()
		pending |= uint64(r) << shift
		if shift += 8; shift == 64 {
			h, pending, shift = Mix(h, pending), 0, 0
		}
	}
	s.pos = i
	s.hintWord(start, kinds, letters)
	*t = Token{Mix(h, pending), start, i, WordWidth}
	return true
}

// hintWord notes what is odd about the word just read. kinds has a bit for
// each Kind among its characters that fold to ASCII.
func (s *Splitter) hintWord(start int, kinds, letters uint) {
	const mixedScripts = 1<<Letter | 1<<Lookalike
	switch {
	case kinds&(1<<Styled) != 0 || kinds&mixedScripts == mixedScripts:
		s.hint(start, HintUnicode)
	case letters >= LongWord && int(letters) == s.pos-start:
		s.hint(start, HintLong)
	case kinds&(1<<Digit) != 0:
		s.hint(start, HintMixed)
	}
	if letters != 1 {
		s.singles = 0
	} else if s.singles++; s.singles == 3 {
		s.hint(start, HintSpaced)
		s.singles = 0
	}
}

func (s *Splitter) hint(pos int, kind HintKind) {
	s.Hints = append(s.Hints, Hint{pos, kind})
}

package pieces

import "unicode/utf8"

const (
	// MaxWord is the most characters, and so the most pieces, in one word. A
	// longer run of letters is read as several words.
	MaxWord = 32

	maxPiece         = 16
	maxUnspacedPiece = 5
)

// Cut reads text from the byte offset at, and writes the id of each piece to
// ids and the offset of its word to starts, which is at least as long. It stops
// at the end of the text or when ids has no room for [MaxWord] more, and returns
// the number of pieces and the offset at which to go on.
//
// Letter case, white space and the escapes \n, \r and \t leave no trace. A run
// of digits, or of one symbol, is one piece.
func (v Vocabulary) Cut(text string, at int, ids []uint32, starts []int) (n, next int) {
	starts = starts[:len(ids)]
	for at < len(text) && n+MaxWord <= len(ids) {
		b := text[at]
		if b <= ' ' {
			at++
			continue
		}
		if isASCIILetter(b) {
			if id, end := v.plainWord(text, at); id != 0 {
				ids[n], starts[n] = id, at
				n, at = n+1, end
				continue
			}
		}
		count, end := v.other(text, at, ids[n:])
		for range count {
			starts[n] = at
			n++
		}
		at = end
	}
	return n, at
}

func isASCIILetter(b byte) bool { return (b|0x20)-'a' < 26 }

// plainWord is the short cut for an ASCII word that is one piece. For any other
// it returns the id 0.
func (v Vocabulary) plainWord(text string, at int) (id uint32, end int) {
	h := seedFirst
	word := text[at:min(len(text), at+maxPiece+1)]
	for i := range len(word) {
		b := word[i]
		if !isASCIILetter(b) {
			if b >= utf8.RuneSelf {
				return 0, at
			}
			return v.find(h), at + i
		}
		h = mix(h, rune(b|0x20))
	}
	return 0, at
}

// other cuts the word, number or symbol at text[at].
func (v Vocabulary) other(text string, at int, ids []uint32) (n, end int) {
	first, size := decode(text[at:])
	end = at + size
	switch {
	case first.class == space:
		return 0, end
	case first.class == letter, first.class == unspaced:
		return v.word(text, at, first.class, ids)
	case first.r == '\\' && end < len(text) && (text[end] == 'n' || text[end] == 'r' || text[end] == 't'):
		return 0, end + 1
	}
	for end < len(text) && first.r != '\\' {
		c, size := decode(text[end:])
		if c != first {
			break
		}
		end += size
	}
	ids[0] = v.find(mix(seedLater, first.r))
	return 1, end
}

// word cuts a run of letters, taking the longest known piece each time.
func (v Vocabulary) word(text string, at int, kind class, ids []uint32) (n, end int) {
	var buf [MaxWord]rune
	rest := buf[:0]
	for end = at; end < len(text) && len(rest) < MaxWord; {
		c, size := decode(text[end:])
		if c.class != kind {
			break
		}
		rest, end = append(rest, c.r), end+size
	}
	seed, limit := seedFirst, maxPiece
	if kind == unspaced {
		seed, limit = seedLater, maxUnspacedPiece
	}
	for ; len(rest) > 0; n++ {
		id, length := v.longest(seed, rest[:min(len(rest), limit)])
		if id == 0 && seed == seedFirst {
			id, length = v.longest(seedLater, rest[:1])
		}
		ids[n], rest, seed = id, rest[length:], seedLater
	}
	return n, end
}

// longest returns the longest known prefix of word, or else id 0 for its first
// character. Probing every length keeps the loop free of unpredictable exits.
func (v Vocabulary) longest(h uint64, word []rune) (id uint32, length int) {
	length = 1
	for i, r := range word {
		h = mix(h, r)
		if found := v.find(h); found != 0 {
			id, length = found, i+1
		}
	}
	return id, length
}

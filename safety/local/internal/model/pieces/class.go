package pieces

import (
	"unicode"
	"unicode/utf8"
)

type class uint8

const (
	space    class = iota // separates pieces and is none itself
	letter                // of a script that puts spaces between words
	unspaced              // a letter of a script that does not
	digit
	symbol
)

// char is a character in the form that the vocabulary holds.
type char struct {
	r     rune
	class class
}

// common holds the alphabets from Latin to Arabic.
var common = func() (table [0x700]char) {
	for r := range table {
		table[r] = classify(rune(r))
	}
	return table
}()

// decode reads the first character of a text that is not empty.
func decode(text string) (char, int) {
	r, size := utf8.DecodeRuneInString(text)
	if int(r) < len(common) {
		return common[r], size
	}
	return classify(r), size
}

func classify(r rune) char {
	switch {
	case r >= 0x4e00 && r <= 0x9fff, r >= 0x3041 && r <= 0x30ff: // Han, kana
		return char{r, unspaced}
	case r >= 0xac00 && r <= 0xd7a3: // Hangul
		return char{r, letter}
	case r >= 0x0e01 && r <= 0x0eff: // Thai, Lao
		return char{r, unspaced}
	case r >= 0xff01 && r <= 0xff5e: // full-width ASCII
		return classify(r - 0xff01 + '!')
	case r == '‘', r == '’':
		return char{'\'', symbol}
	case r == '“', r == '”', r == '„', r == '«', r == '»', r == '「', r == '」':
		return char{'"', symbol}
	case r == '。':
		return char{'.', symbol}
	case unicode.IsLetter(r), unicode.IsMark(r):
		return char{unicode.ToLower(r), letter}
	case unicode.IsDigit(r):
		return char{'0', digit}
	case r != utf8.RuneError && (unicode.IsPunct(r) || unicode.IsSymbol(r)):
		return char{r, symbol}
	}
	return char{' ', space}
}

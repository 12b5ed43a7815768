package lookalike

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// twins maps letters of other scripts, and digits, to the Latin letter that they
// pass for. The letter i folds to l, as 1 stands in for both.
var twins = func() map[rune]rune {
	m := map[rune]rune{}
	for latin, others := range map[rune]string{
		'a': "аɑα", 'b': "ьЬƅɓβвƀ", 'c': "сϲᴄƈ", 'd': "ԁɗđժ", 'e': "еεҽєɇ", 'f': "ƒք", 'g': "ɡցɢǥ", 'h': "һհħнɦ",
		'j': "јϳʝ", 'k': "кκƙ", 'l': "1iіıɩιӏłɨǀɪ", 'm': "мᴍ", 'n': "ոпηռ", 'o': "0оοօøᴏσ", 'p': "рρƿ", 'q': "ԛզ",
		'r': "гʀɾ", 's': "ѕꜱʂ", 't': "тτŧƭ", 'u': "υսᴜʋμ", 'v': "νѵᴠ", 'w': "ԝѡωᴡ", 'x': "хχҳ", 'y': "уγүʏ", 'z': "ᴢƶʐ",
	} {
		for _, r := range others {
			m[r] = latin
		}
	}
	return m
}()

var pairs = strings.NewReplacer("rn", "m", "vv", "w")

// skeleton is the same for names that look the same.
func skeleton(name string) string {
	return pairs.Replace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		if latin, ok := twins[r]; ok {
			return latin
		}
		return r
	}, norm.NFD.String(name)))
}

func isSeparator(r rune) bool { return r == '-' || r == '_' || r == '.' }

func joined(name string) string { return strings.Join(strings.FieldsFunc(name, isSeparator), "") }

// edit is how one name differs from another.
type edit struct {
	kind editKind
	// at is where, in the known name.
	at int
}

type editKind int

const (
	far       editKind = iota // equal, or more than one edit apart
	slip                      // letters swapped, or one doubled or undoubled
	dropped                   // a letter left out
	neighbour                 // a letter replaced by the key beside it
	other                     // any other letter added or replaced
)

// differing returns what is left of two names without their common start and end.
func differing(name, known string) (got, want string, at int) {
	for at < len(name) && at < len(known) && name[at] == known[at] {
		at++
	}
	got, want = name[at:], known[at:]
	for got != "" && want != "" && got[len(got)-1] == want[len(want)-1] {
		got, want = got[:len(got)-1], want[:len(want)-1]
	}
	return got, want, at
}

func oneEdit(name, known string) edit {
	got, want, at := differing(name, known)
	switch {
	case len(got) == 2 && len(want) == 2 && got[0] == want[1] && got[1] == want[0]:
		return edit{slip, at}
	case len(got)+len(want) == 1 && at > 0 && (got + want)[0] == known[at-1]:
		return edit{slip, at}
	case got == "" && len(want) == 1:
		return edit{dropped, at}
	case len(got) == 1 && len(want) == 1 && sideBySide(got, want):
		return edit{neighbour, at}
	case len(got) == 1 && len(want) <= 1:
		return edit{other, at}
	}
	return edit{far, 0}
}

func sideBySide(a, b string) bool {
	const rows = "qwertyuiop asdfghjkl zxcvbnm"
	return strings.Contains(rows, a+b) || strings.Contains(rows, b+a)
}

// within reports whether at most n edits, a swap being one, turn name into known.
func within(n int, name, known string) bool {
	got, want, _ := differing(name, known)
	switch {
	case got == "" || want == "":
		return len(got)+len(want) <= n
	case n == 0:
		return false
	}
	swapped := len(got) > 1 && len(want) > 1 && got[0] == want[1] && got[1] == want[0]
	return swapped && within(n-1, got[2:], want[2:]) ||
		within(n-1, got[1:], want[1:]) || within(n-1, got[1:], want) || within(n-1, got, want[1:])
}

package jsontext

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	minBlob = 1024
	// Random bytes all but never give a printable run this long.
	minRun = 32
	// chunk is how much base64 is decoded at a time; a multiple of 4.
	chunk = 4096
)

// blobText reports whether s is binary data in base64, bare or as a data URL.
// If so it returns the readable passages inside, such as an image's comments,
// so that a binary header cannot smuggle text past the check.
func blobText(s string) (text string, ok bool) {
	if len(s) < minBlob {
		return "", false
	}
	if strings.HasPrefix(s, "data:") {
		header, _, found := strings.Cut(s[:64], ";base64,")
		if !found || strings.Contains(header, " ") {
			return "", false
		}
		s = s[len(header)+len(";base64,"):]
	}
	if strings.ContainsAny(s[:64], " .,-_") {
		return "", false
	}
	var (
		decoder = base64.NewDecoder(base64.StdEncoding, strings.NewReader(s))
		buf     = make([]byte, chunk/4*3)
		runs    readable
		binary  bool
	)
	for {
		n, err := io.ReadFull(decoder, buf)
		if !binary && isText(buf[:n]) {
			return "", false
		}
		binary = true
		runs.write(buf[:n])
		var corrupt base64.CorruptInputError
		if errors.As(err, &corrupt) {
			return "", false
		} else if err != nil {
			runs.write([]byte{0})
			return string(runs.text), true
		}
	}
}

// isText reports whether b, the start of some data, is UTF-8 without NULs.
func isText(b []byte) bool {
	return bytes.IndexByte(b, 0) < 0 && len(b)-len(bytes.ToValidUTF8(b, nil)) < utf8.UTFMax
}

// readable keeps the long runs of printable ASCII that have words in them.
type readable struct {
	text  []byte
	start int // of the open run in text
}

func (r *readable) write(data []byte) {
	for _, c := range data {
		if c >= ' ' && c <= '~' || c == '\n' {
			r.text = append(r.text, c)
		} else if run := r.text[r.start:]; len(run) >= minRun && bytes.Count(run, []byte{' '}) >= 3 {
			r.text = append(r.text, '\n')
			r.start = len(r.text)
		} else {
			r.text = r.text[:r.start]
		}
	}
}

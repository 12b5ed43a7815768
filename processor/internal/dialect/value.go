package dialect

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// textOf returns a value as plain text or JSON. Numbers, booleans and binary
// data are no text.
func textOf(v pcommon.Value) string {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return v.Str()
	case pcommon.ValueTypeMap, pcommon.ValueTypeSlice:
		return string(appendJSON(nil, v))
	case pcommon.ValueTypeBytes:
		if raw := v.Bytes().AsRaw(); utf8.Valid(raw) {
			return string(raw)
		}
	}
	return ""
}

// appendJSON writes the strings of v in its shape. Value.AsString would drop
// duplicate keys, and the whole value if it held a NaN.
func appendJSON(b []byte, v pcommon.Value) []byte {
	switch v.Type() {
	case pcommon.ValueTypeMap:
		b = append(b, '{')
		for k, each := range v.Map().All() {
			b = append(appendJSON(append(appendString(b, k), ':'), each), ',')
		}
		return closeWith(b, '}')
	case pcommon.ValueTypeSlice:
		b = append(b, '[')
		for _, each := range v.Slice().All() {
			b = append(appendJSON(b, each), ',')
		}
		return closeWith(b, ']')
	}
	return appendString(b, textOf(v))
}

func closeWith(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

func appendString(b []byte, s string) []byte { return gjson.AppendJSONString(b, s) }

// only unwraps the string at path.
func only(path string) func(string) string {
	return func(envelope string) string { return gjson.Get(envelope, path).Str }
}

// inside unwraps the first of paths in an object that has the key sign. Any
// other value is no envelope, and is text as a whole.
func inside(sign string, paths ...string) func(string) string {
	return func(envelope string) string {
		if !strings.HasPrefix(envelope, "{") || !gjson.Get(envelope, sign).Exists() {
			return envelope
		}
		for _, path := range paths {
			if found := gjson.Get(envelope, path); found.Exists() {
				return found.Raw
			}
		}
		if looksCut(envelope, 0) {
			return envelope
		}
		return ""
	}
}

// afterName unwraps key in an object that holds a name under sign, then key,
// and nothing else. It is for an attribute that can also hold bare arguments,
// whose keys the caller chooses.
func afterName(sign, key string) func(string) string {
	return func(envelope string) string {
		if !strings.HasPrefix(envelope, "{") {
			return envelope
		}
		text, named := envelope, false
		gjson.Parse(envelope).ForEach(func(k, v gjson.Result) bool {
			if !named {
				named = k.Str == sign && v.Type == gjson.String && !strings.Contains(v.Str, " ")
				return named
			}
			if rest := strings.TrimSpace(envelope[v.Index+len(v.Raw):]); k.Str == key && (rest == "}" || rest == "") {
				text = v.Raw
			}
			return false
		})
		return text
	}
}

// onlyPart unwraps a key of a list of GenAI messages that has just one part.
func onlyPart(key string) func(string) string {
	path := "0.parts.0." + key
	return func(messages string) string {
		found := gjson.Get(messages, path)
		if !found.Exists() || gjson.Get(messages, "1").Exists() || gjson.Get(messages, "0.parts.1").Exists() {
			return messages
		}
		return found.Raw
	}
}

func isPlaceholder(text string) bool {
	const longest = 128
	if len(text) > longest {
		return false
	}
	text = strings.TrimSpace(text)
	reason, isScrubbed := strings.CutPrefix(text, scrubbed)
	return slices.Contains(placeholders, text) || isScrubbed && strings.HasSuffix(reason, "']") && strings.Count(reason, " ") <= 1
}

// looksCut reports whether an emitter that cuts at cutAt, if that is not zero,
// seems to have cut text. No emitter says so in an attribute.
func looksCut(text string, cutAt int) bool {
	const middlewareCutAt = 16 << 10
	switch body, dots := strings.CutSuffix(text, "..."); {
	case isCutJSON(text):
		return true
	case strings.HasSuffix(text, "…"):
		return len(text) > middlewareCutAt-utf8.UTFMax && len(text) <= middlewareCutAt
	case cutAt == 0 || len(text) < cutAt || len(body) > cutAt*utf8.UTFMax:
		return false
	case dots:
		return hasLength(body, cutAt) || hasLength(text, cutAt)
	}
	// Without the dots, only a long limit is too rare a length to be chance.
	return cutAt >= 1024 && hasLength(text, cutAt)
}

// hasLength measures text as Go, Python and JavaScript do.
func hasLength(text string, n int) bool {
	runes, units := 0, 0
	for _, r := range text {
		runes, units = runes+1, units+utf16.RuneLen(r)
	}
	return len(text) == n || runes == n || units == n
}

// isCutJSON reports text that opens as JSON and stops inside a string or a bracket.
func isCutJSON(text string) bool {
	if len(text) < 2 || text[0] != '{' && text[0] != '[' || text[1] != '"' && text[:2] != "[{" {
		return false
	}
	if last := text[len(text)-1]; last == text[0]+2 { // its closing bracket: spare whole values a second reading
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > 0
}
